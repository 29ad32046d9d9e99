#pragma once

#include <QColor>
#include <QFont>
#include <QPainter>

#include "gui/models/display.h"

namespace inquest::gui {

enum class Theme { system, light, dark };

// For the whole application. Widgets ask for their colours as they paint, and so follow at once.
void apply_theme(Theme theme);

QColor colour(Tone tone);
// The colour, faint, over a card.
QColor tint(Tone tone, double strength = 0.13);
QColor page_colour();
QColor card_colour();
QColor well_colour();
QColor rule_colour();

QFont fixed_font();
QFont scaled_font(double factor, bool bold = false);

void draw_rounded(QPainter& painter, const QRectF& area, const QBrush& fill, const QPen& border = Qt::NoPen,
                  double radius = 5);

// Each state has a shape of its own.
void draw_state(QPainter& painter, const QRectF& area, State state, const QColor& ink);

// A word in a pill, from the left of `area`. Returns its width.
int draw_tag(QPainter& painter, const QRect& area, const QString& text, Tone tone);
QSize tag_size(const QString& text);

}  // namespace inquest::gui
