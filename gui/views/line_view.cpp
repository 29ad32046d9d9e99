#include "gui/views/line_view.h"

#include <QAction>
#include <QApplication>
#include <QClipboard>
#include <QKeyEvent>
#include <QScrollBar>

#include "gui/views/elements.h"

namespace inquest::gui {
namespace {

constexpr int kPadding = 10;

int clamped(std::int64_t number) {
  return static_cast<int>(std::clamp<std::int64_t>(number, 1, INT32_MAX / 2));
}

void paint_mark(QPainter& painter, const QRect& area, Tone tone, bool selected) {
  painter.fillRect(area, tint(tone, selected ? 0.22 : 0.11));
  painter.fillRect(0, area.top(), 3, area.height(), colour(tone));
}

}  // namespace

LineView::LineView(const QString& name) {
  named(this, name);
  setFrameShape(NoFrame);
  setFont(fixed_font());
  auto* copy_lines = new QAction("Copy Lines", this);
  copy_lines->setShortcut(QKeySequence::Copy);
  copy_lines->setShortcutContext(Qt::WidgetShortcut);
  connect(copy_lines, &QAction::triggered, this, &LineView::copy);
  addAction(copy_lines);
  setContextMenuPolicy(Qt::ActionsContextMenu);
  connect(verticalScrollBar(), &QScrollBar::actionTriggered, this, [this] { centred_ = false; });
}

void LineView::set(Shared<LineFile> file, Marks marks) {
  file_ = std::move(file);
  marks_ = std::move(marks);
  current_ = anchor_ = longest_seen_ = 0;
  centred_ = false;
  set_ranges();
  verticalScrollBar()->setValue(1);
  horizontalScrollBar()->setValue(0);
}

void LineView::set_wrapped(bool wrapped) {
  wrapped_ = wrapped;
  set_ranges();
}

void LineView::set_sought(const QString& text) {
  sought_ = text;
  viewport()->update();
}

int LineView::gutter() const {
  return static_cast<int>(
             letter() * static_cast<double>(std::max<qsizetype>(QString::number(file_->size()).size(), 3))) +
         (2 * kPadding);
}

// A marked line has its tag at the right.
int LineView::columns() const {
  const int tags = wrapped_ && !marks_.empty() ? tag_size("also seen").width() + kPadding : 0;
  return std::max(static_cast<int>((viewport()->width() - gutter() - (2 * kPadding) - tags) / letter()), 10);
}

QStringList LineView::rows_of(const QString& line) const {
  const int width = columns();
  if (!wrapped_) return {line.mid(horizontalScrollBar()->value(), width + 2)};
  QStringList rows;
  qsizetype start = 0;
  while (line.size() - start > width) {
    const qsizetype space = line.lastIndexOf(' ', start + width - 1);
    const qsizetype length = space > start + (width / 2) ? space + 1 - start : width;
    rows << line.mid(start, length);
    start += length;
  }
  return rows << line.mid(start);
}

// The first line in view if `line` is to start so many rows down.
std::int64_t LineView::top_for(std::int64_t line, int rows_above) const {
  const std::int64_t first = std::max<std::int64_t>(line - rows_above, 1);
  QStringList above = file_->lines(first, static_cast<int>(line - first));
  for (; !above.isEmpty() && (rows_above -= static_cast<int>(rows_of(above.back()).size())) >= 0;
       above.pop_back())
    --line;
  return line;
}

std::int64_t LineView::line_at(int y) const {
  std::int64_t line = verticalScrollBar()->value();
  if (y < 0) return line - 1;
  for (const QString& text : file_->lines(line, rows_in_view() + 1)) {
    y -= static_cast<int>(rows_of(text).size()) * row_height();
    if (y < 0) break;
    ++line;
  }
  return line;
}

void LineView::set_ranges() {
  if (!file_) return;
  verticalScrollBar()->setRange(1,
                                clamped(std::min(top_for(file_->size() + 1, rows_in_view()), file_->size())));
  verticalScrollBar()->setPageStep(rows_in_view());
  horizontalScrollBar()->setRange(0, wrapped_ ? 0 : static_cast<int>(longest_seen_) - columns());
  horizontalScrollBar()->setPageStep(columns());
  if (centred_) verticalScrollBar()->setValue(clamped(top_for(current_, rows_in_view() * 2 / 5)));
  viewport()->update();
}

void LineView::go_to(std::int64_t line) {
  move_to(line, false);
  centred_ = true;
  set_ranges();
}

void LineView::move_to(std::int64_t line, bool extend) {
  current_ = std::clamp<std::int64_t>(line, 1, std::max<std::int64_t>(file_->size(), 1));
  if (!extend || anchor_ == 0) anchor_ = current_;
  centred_ = false;
  const std::int64_t lowest = std::min(top_for(current_ + 1, rows_in_view()), current_);
  verticalScrollBar()->setValue(
      clamped(std::clamp<std::int64_t>(verticalScrollBar()->value(), lowest, current_)));
  setAccessibleDescription(file_->lines(current_, 1).value(0));
  viewport()->update();
}

void LineView::copy() const {
  constexpr std::int64_t kMostLines = 10'000;
  if (current_ == 0) return;
  const std::int64_t count = std::abs(current_ - anchor_) + 1;
  QStringList lines = file_->lines(std::min(current_, anchor_), clamped(std::min(count, kMostLines)));
  if (count > kMostLines) lines << QString("[%L1 more lines were not copied]").arg(count - kMostLines);
  QApplication::clipboard()->setText(lines.join('\n'));
}

void LineView::paint_row(QPainter& painter, const QString& text, int y) const {
  const double left = gutter() + kPadding;
  for (qsizetype at = 0; !sought_.isEmpty() && (at = text.indexOf(sought_, at, Qt::CaseInsensitive)) >= 0;
       at += sought_.size()) {
    draw_rounded(painter,
                 {left + (static_cast<double>(at) * letter()), 1.0 * y,
                  static_cast<double>(sought_.size()) * letter(), 1.0 * row_height()},
                 tint(Tone::orange, 0.3), colour(Tone::orange), 2);
  }
  painter.setPen(colour(Tone::plain));
  painter.drawText(QPointF(left, y + 1 + fontMetrics().ascent()), text);
}

void LineView::paintEvent(QPaintEvent* /*event*/) {
  if (!file_) return;
  QPainter painter(viewport());
  painter.fillRect(0, 0, gutter(), viewport()->height(), well_colour());
  std::int64_t number = verticalScrollBar()->value();
  const qsizetype longest = longest_seen_;
  int y = 0;
  for (const QString& line : file_->lines(number, rows_in_view() + 1)) {
    if (y > viewport()->height()) break;
    longest_seen_ = std::max(longest_seen_, line.size());
    const QStringList rows = rows_of(line).mid(0, rows_in_view() + 1);
    const QRect area(0, y, viewport()->width(), static_cast<int>(rows.size()) * row_height());
    const auto mark = marks_.find(number);
    const bool marked = mark != marks_.end();
    const bool selected = number >= std::min(anchor_, current_) && number <= std::max(anchor_, current_);
    if (selected) painter.fillRect(area, palette().highlight());
    if (marked) paint_mark(painter, area, mark->second.tone, selected);
    if (number == current_)
      draw_rounded(painter, area, Qt::NoBrush, hasFocus() ? colour(Tone::blue) : tint(Tone::plain, 0.35), 0);
    painter.setPen(colour(marked ? mark->second.tone : Tone::quiet));
    painter.drawText(QRect(0, y, gutter() - kPadding, row_height()), Qt::AlignRight | Qt::AlignVCenter,
                     QString::number(number++));
    for (const QString& row : rows) paint_row(painter, row, std::exchange(y, y + row_height()));
    if (!marked || mark->second.label.isEmpty()) continue;
    const int left = area.right() - tag_size(mark->second.label).width() - 6;
    draw_tag(painter, {left, area.top(), 0, row_height()}, mark->second.label, mark->second.tone);
  }
  if (longest_seen_ > longest && !wrapped_)
    QMetaObject::invokeMethod(this, &LineView::set_ranges, Qt::QueuedConnection);
}

void LineView::resizeEvent(QResizeEvent* /*event*/) {
  set_ranges();
}

void LineView::mousePressEvent(QMouseEvent* event) {
  if (file_ && event->button() == Qt::LeftButton)
    move_to(line_at(event->pos().y()), event->modifiers().testFlag(Qt::ShiftModifier));
}

void LineView::mouseMoveEvent(QMouseEvent* event) {
  if (file_ && event->buttons().testFlag(Qt::LeftButton)) move_to(line_at(event->pos().y()), true);
}

void LineView::keyPressEvent(QKeyEvent* event) {
  if (!file_) return;
  const std::map<int, std::int64_t> moves = {
      {Qt::Key_Up, current_ - 1},
      {Qt::Key_Down, current_ + 1},
      {Qt::Key_PageUp, top_for(std::max<std::int64_t>(current_, 1), rows_in_view())},
      {Qt::Key_PageDown,
       line_at(viewport()->height()) + (wrapped_ ? 0 : current_ - verticalScrollBar()->value())},
      {Qt::Key_Home, 1},
      {Qt::Key_End, file_->size()}};
  const auto move = moves.find(event->key());
  if (move == moves.end()) return QAbstractScrollArea::keyPressEvent(event);
  move_to(move->second, event->modifiers().testFlag(Qt::ShiftModifier));
}

}  // namespace inquest::gui
