#pragma once

#include <QAbstractScrollArea>

#include "gui/models/line_file.h"

namespace inquest::gui {

// A log or a source file, with numbered and marked lines. It reads only those that are in view.
class LineView : public QAbstractScrollArea {
 public:
  explicit LineView(const QString& name);

  void set(Shared<LineFile> file, Marks marks);
  void set_wrapped(bool wrapped);
  void set_sought(const QString& text);
  // Makes the line the current one, and brings it to the middle.
  void go_to(std::int64_t line);
  [[nodiscard]] std::int64_t current() const { return current_; }

 private:
  [[nodiscard]] int gutter() const;
  [[nodiscard]] int row_height() const { return fontMetrics().height() + 2; }
  [[nodiscard]] double letter() const { return QFontMetricsF(font()).horizontalAdvance('0'); }
  [[nodiscard]] int rows_in_view() const { return std::max(viewport()->height() / row_height(), 1); }
  [[nodiscard]] int columns() const;
  [[nodiscard]] QStringList rows_of(const QString& line) const;
  [[nodiscard]] std::int64_t top_for(std::int64_t line, int rows_above) const;
  [[nodiscard]] std::int64_t line_at(int y) const;
  void set_ranges();
  void move_to(std::int64_t line, bool extend);
  void copy() const;
  void paint_row(QPainter& painter, const QString& text, int y) const;

  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

  Shared<LineFile> file_;
  Marks marks_;
  QString sought_;
  bool wrapped_ = false;
  std::int64_t current_ = 0;  // zero for none
  std::int64_t anchor_ = 0;   // the other end of the selection
  qsizetype longest_seen_ = 0;
  bool centred_ = false;  // until the user scrolls
};

}  // namespace inquest::gui
