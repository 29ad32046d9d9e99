#include "gui/views/theme.h"

#include <QApplication>
#include <QFontDatabase>
#include <QProxyStyle>
#include <QPushButton>
#include <QStyleOption>
#include <QToolTip>

namespace inquest::gui {
namespace {

struct Colours {
  QRgb page, card, well, rule, button, selection;
  std::array<QRgb, 8> tones;
};

// Those of the HTML report.
constexpr Colours kLight = {0xf4f5f7,
                            0xffffff,
                            0xf1f3f6,
                            0xd8dce3,
                            0xffffff,
                            0xd9e7fb,
                            {0x1b2027, 0x5b6572, 0xc4302b, 0xa65300, 0x7a4bc2, 0x1f66c1, 0x1d7a45, 0x626b77}};
constexpr Colours kDark = {0x14171d,
                           0x1c2028,
                           0x14181f,
                           0x333a47,
                           0x272c36,
                           0x263d5e,
                           {0xe2e6ec, 0x99a3b1, 0xff7a70, 0xf0a64a, 0xb99af5, 0x6cadff, 0x58c98a, 0x939dab}};

const Colours* colours = &kLight;

QColor mixed(const QColor& under, const QColor& over, double strength) {
  const auto channel = [&](int from, int to) { return from + static_cast<int>((to - from) * strength); };
  return {channel(under.red(), over.red()), channel(under.green(), over.green()),
          channel(under.blue(), over.blue())};
}

QPalette palette_of(const Colours& all) {
  QPalette palette(QColor(all.button), QColor(all.page));
  for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText,
                          QPalette::HighlightedText, QPalette::ToolTipText}) {
    palette.setColor(role, colour(Tone::plain));
    palette.setColor(QPalette::Disabled, role, mixed(all.page, colour(Tone::plain), 0.4));
  }
  palette.setColor(QPalette::Base, all.card);
  palette.setColor(QPalette::AlternateBase, all.well);
  palette.setColor(QPalette::ToolTipBase, all.button);
  palette.setColor(QPalette::Mid, all.rule);
  palette.setColor(QPalette::Highlight, all.selection);
  palette.setColor(QPalette::Link, colour(Tone::blue));
  palette.setColor(QPalette::PlaceholderText, colour(Tone::quiet));
  return palette;
}

bool is_primary(const QStyleOption& option, const QWidget* widget) {
  const auto* button = qobject_cast<const QPushButton*>(widget);
  return button && button->isDefault() && option.state.testFlag(QStyle::State_Enabled);
}

void draw_check_box(QPainter& painter, const QRectF& area, bool checked) {
  draw_rounded(painter, area, checked ? colour(Tone::blue) : card_colour(),
               colour(checked ? Tone::blue : Tone::quiet), 3);
  if (!checked) return;
  painter.save();
  painter.setRenderHint(QPainter::Antialiasing);
  painter.translate(area.topLeft());
  painter.scale(area.width(), area.height());
  painter.setPen(QPen(card_colour(), 0.14, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
  painter.drawPolyline(QList<QPointF>{{0.25, 0.52}, {0.43, 0.7}, {0.76, 0.32}});
  painter.restore();
}

// Fusion, flattened. A style sheet would do the same, but makes every widget slow to create.
class FlatStyle : public QProxyStyle {
 public:
  FlatStyle() : QProxyStyle("Fusion") {}

  void drawPrimitive(PrimitiveElement element, const QStyleOption* option, QPainter* painter,
                     const QWidget* widget) const override {
    const QRect area = option->rect;
    const QColor border = option->state.testFlag(State_HasFocus) ? colour(Tone::blue) : rule_colour();
    switch (element) {
      case PE_PanelButtonCommand:
      case PE_PanelButtonTool: {
        const bool primary = is_primary(*option, widget);
        const double press = option->state.testFlag(State_Sunken)      ? 0.14
                             : option->state.testFlag(State_MouseOver) ? 0.06
                                                                       : 0;
        return draw_rounded(*painter, area,
                            mixed(primary ? colour(Tone::blue) : colours->button, colour(Tone::plain), press),
                            primary ? colour(Tone::blue) : border);
      }
      case PE_PanelLineEdit: {
        const auto* frame = qstyleoption_cast<const QStyleOptionFrame*>(option);
        if (frame && frame->lineWidth > 0) draw_rounded(*painter, area, card_colour(), border);
        return;
      }
      case PE_Frame:
        return draw_rounded(*painter, area, Qt::NoBrush, rule_colour(), 0);
      case PE_FrameFocusRect:
        if (option->state.testFlag(State_KeyboardFocusChange))
          draw_rounded(*painter, area, Qt::NoBrush,
                       colour(is_primary(*option, widget) ? Tone::plain : Tone::blue), 3);
        return;
      case PE_PanelStatusBar:
        return painter->fillRect(area.adjusted(0, 0, 0, 1 - area.height()), rule_colour());
      case PE_IndicatorCheckBox:
        return draw_check_box(*painter, area, option->state.testFlag(State_On));
      case PE_PanelScrollAreaCorner:
        return painter->fillRect(area, card_colour());
      case PE_FrameTabBarBase:
      case PE_FrameStatusBarItem:
        return;
      case PE_IndicatorDockWidgetResizeHandle:
        return painter->fillRect(area, rule_colour());
      default:
        QProxyStyle::drawPrimitive(element, option, painter, widget);
    }
  }

  void drawControl(ControlElement element, const QStyleOption* option, QPainter* painter,
                   const QWidget* widget) const override {
    const QRect area = option->rect;
    const auto with_colour = [&](auto copy, QPalette::ColorRole role, const QColor& ink) {
      copy.palette.setColor(role, ink);
      QProxyStyle::drawControl(element, &copy, painter, widget);
    };
    const bool selected = option->state.testFlag(State_Selected);
    if (element == CE_TabBarTabShape) {
      if (selected || option->state.testFlag(State_MouseOver))
        painter->fillRect(area.adjusted(6, area.height() - 3, -6, 0),
                          selected ? colour(Tone::blue) : rule_colour());
    } else if (const auto* tab = qstyleoption_cast<const QStyleOptionTab*>(option);
               tab && element == CE_TabBarTabLabel) {
      with_colour(*tab, QPalette::WindowText, colour(selected ? Tone::plain : Tone::quiet));
    } else if (const auto* button = qstyleoption_cast<const QStyleOptionButton*>(option);
               button && element == CE_PushButtonLabel && is_primary(*option, widget)) {
      with_colour(*button, QPalette::ButtonText, card_colour());
    } else if (const auto* bar = qstyleoption_cast<const QStyleOptionProgressBar*>(option)) {
      with_colour(*bar, QPalette::Highlight, colour(Tone::blue));
    } else if (element == CE_HeaderSection || element == CE_HeaderEmptyArea) {
      painter->fillRect(area, card_colour());
      painter->fillRect(area.adjusted(0, area.height() - 1, 0, 0), rule_colour());
    } else if (const auto* header = qstyleoption_cast<const QStyleOptionHeader*>(option);
               header && element == CE_HeaderLabel) {
      painter->setPen(colour(Tone::quiet));
      painter->drawText(area.adjusted(5, 0, 0, 0), Qt::AlignVCenter, header->text);
    } else if (const auto* dock = qstyleoption_cast<const QStyleOptionDockWidget*>(option)) {
      painter->setFont(scaled_font(1, true));
      painter->setPen(colour(Tone::plain));
      painter->drawText(area.adjusted(10, 0, 0, 0), Qt::AlignVCenter, dock->title);
    } else if (element == CE_Splitter) {
      painter->fillRect(area, rule_colour());
    } else {
      QProxyStyle::drawControl(element, option, painter, widget);
    }
  }

  void drawComplexControl(ComplexControl control, const QStyleOptionComplex* option, QPainter* painter,
                          const QWidget* widget) const override {
    if (control != CC_ScrollBar) return QProxyStyle::drawComplexControl(control, option, painter, widget);
    const bool touched = option->state.testFlag(State_MouseOver);
    const QWidget* area = widget && widget->parentWidget() ? widget->parentWidget()->parentWidget() : nullptr;
    const bool on_page = area && (area->inherits("QScrollArea") || area->inherits("QGraphicsView"));
    painter->fillRect(option->rect, on_page ? page_colour() : card_colour());
    draw_rounded(*painter, subControlRect(control, option, SC_ScrollBarSlider, widget).adjusted(2, 2, -2, -2),
                 tint(Tone::plain, touched ? 0.45 : 0.25), Qt::NoPen, 3);
  }

  [[nodiscard]] QSize sizeFromContents(ContentsType type, const QStyleOption* option, const QSize& contents,
                                       const QWidget* widget) const override {
    QSize size = QProxyStyle::sizeFromContents(type, option, contents, widget);
    const int line = option ? option->fontMetrics.height() : 0;
    if (type == CT_PushButton) size.setWidth(contents.width() + 24);
    if (type == CT_PushButton || type == CT_LineEdit || type == CT_ComboBox) size.setHeight(line + 12);
    if (type == CT_TabBarTab) size = {size.width() + 4, line + 18};
    if (type == CT_ItemViewItem || type == CT_HeaderSection) size = {size.width() + 4, line + 8};
    return size;
  }

  [[nodiscard]] int pixelMetric(PixelMetric metric, const QStyleOption* option,
                                const QWidget* widget) const override {
    if (metric == PM_SplitterWidth || metric == PM_DockWidgetSeparatorExtent) return 1;
    if (metric == PM_DockWidgetTitleMargin) return 6;
    if (metric == PM_FocusFrameHMargin && widget && widget->inherits("QAbstractItemView")) return 6;
    return metric == PM_ScrollBarExtent ? 11 : QProxyStyle::pixelMetric(metric, option, widget);
  }

  [[nodiscard]] QIcon standardIcon(StandardPixmap icon, const QStyleOption* option,
                                   const QWidget* widget) const override {
    if (icon != SP_TitleBarCloseButton && icon != SP_LineEditClearButton)
      return QProxyStyle::standardIcon(icon, option, widget);
    QPixmap cross(64, 64);
    cross.fill(Qt::transparent);
    QPainter painter(&cross);
    // A grey that suits both themes, because an icon is not asked for again.
    painter.setPen(QPen(QColor(0x7f8896), 7, Qt::SolidLine, Qt::RoundCap));
    painter.drawLines(QList<QLine>{{19, 19, 45, 45}, {19, 45, 45, 19}});
    painter.end();
    return cross;
  }

  [[nodiscard]] int styleHint(StyleHint hint, const QStyleOption* option, const QWidget* widget,
                              QStyleHintReturn* result) const override {
    if (hint == SH_ComboBox_Popup || hint == SH_EtchDisabledText ||
        hint == SH_DialogButtonBox_ButtonsHaveIcons || hint == SH_DockWidget_ButtonsHaveFrame)
      return 0;
    return QProxyStyle::styleHint(hint, option, widget, result);
  }
};

}  // namespace

void apply_theme(Theme theme) {
  // The desktop's own palette can be seen only until it is replaced.
  static const bool desktop_is_dark = [] {
    const bool dark = QApplication::palette().color(QPalette::Window).lightness() < 128;
    QApplication::setStyle(new FlatStyle);
    return dark;
  }();
  colours = theme == Theme::dark || (theme == Theme::system && desktop_is_dark) ? &kDark : &kLight;
  QApplication::setPalette(palette_of(*colours));
  QToolTip::setPalette(QApplication::palette());
}

QColor colour(Tone tone) {
  return colours->tones.at(static_cast<std::size_t>(tone));
}

QColor tint(Tone tone, double strength) {
  return mixed(card_colour(), colour(tone), strength);
}

QColor page_colour() {
  return colours->page;
}

QColor card_colour() {
  return colours->card;
}

QColor well_colour() {
  return colours->well;
}

QColor rule_colour() {
  return colours->rule;
}

QFont fixed_font() {
  QFont font = QFontDatabase::systemFont(QFontDatabase::FixedFont);
  font.setPointSizeF(QApplication::font().pointSizeF());
  return font;
}

QFont scaled_font(double factor, bool bold) {
  QFont font = QApplication::font();
  font.setPointSizeF(font.pointSizeF() * factor);
  font.setBold(bold);
  return font;
}

void draw_rounded(QPainter& painter, const QRectF& area, const QBrush& fill, const QPen& border,
                  double radius) {
  const double inset = border.style() == Qt::NoPen ? 0 : border.widthF() / 2;
  painter.save();
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setBrush(fill);
  painter.setPen(border);
  painter.drawRoundedRect(area.adjusted(inset, inset, -inset, -inset), radius, radius);
  painter.restore();
}

void draw_state(QPainter& painter, const QRectF& area, State state, const QColor& ink) {
  painter.save();
  painter.setRenderHint(QPainter::Antialiasing);
  painter.translate(area.center());
  painter.scale(area.width() / 2, area.width() / 2);
  painter.setPen(QPen(ink, 0.42, Qt::SolidLine, Qt::RoundCap));
  const auto fill = [&](const QPolygonF& shape) {
    painter.setPen(Qt::NoPen);
    painter.setBrush(ink);
    painter.drawPolygon(shape);
  };
  switch (state) {
    case State::crashed:
      painter.drawLines(QList<QLineF>{{-0.7, -0.7, 0.7, 0.7}, {-0.7, 0.7, 0.7, -0.7}});
      break;
    case State::aborted:
      painter.drawLines(QList<QLineF>{{0, -0.8, 0, 0.15}, {0, 0.78, 0, 0.8}});
      break;
    case State::exited:
      fill(QRectF(-0.7, -0.7, 1.4, 1.4));
      break;
    case State::killed:
      painter.drawLine(QLineF(-0.75, 0, 0.75, 0));
      break;
    case State::waiting:
      painter.drawLines(QList<QLineF>{{-0.42, -0.7, -0.42, 0.7}, {0.42, -0.7, 0.42, 0.7}});
      break;
    case State::running:
      fill(QList<QPointF>{{-0.65, -0.9}, {0.9, 0}, {-0.65, 0.9}});
  }
  painter.restore();
}

QSize tag_size(const QString& text) {
  const QFontMetrics metrics(scaled_font(0.9));
  return {metrics.horizontalAdvance(text) + 14, metrics.height() + 4};
}

int draw_tag(QPainter& painter, const QRect& area, const QString& text, Tone tone) {
  const QSize size = tag_size(text);
  const QRect pill({area.left(), area.top() + ((area.height() - size.height()) / 2)}, size);
  draw_rounded(painter, pill, tint(tone), tint(tone, 0.4), size.height() / 2.0);
  painter.save();
  painter.setFont(scaled_font(0.9));
  painter.setPen(colour(tone));
  painter.drawText(pill, Qt::AlignCenter, text);
  painter.restore();
  return size.width();
}

}  // namespace inquest::gui
