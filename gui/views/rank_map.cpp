#include "gui/views/rank_map.h"

#include <QHelpEvent>
#include <QScrollBar>
#include <QToolTip>

#include "gui/views/elements.h"

namespace inquest::gui {
namespace {

constexpr int kEdge = 10;
constexpr std::size_t kMostNumbered = 256;
constexpr std::size_t kMostWithNames = 4096;

}  // namespace

RankMap::Contents::Contents(Shared<OpenCase> of)
    : open(std::move(of)), nodes(processes_by_node(open->diagnosis.job)), places(open->group_of.size()) {
  for (int node = 0; node < std::ssize(nodes); ++node) {
    for (int place = 0; const std::size_t index : nodes[node].processes) {
      places[index] = {node, place++};
      ++counts[open->process(index).state];
      highest_rank = std::max(highest_rank, open->process(index).id.rank.value_or(0));
    }
  }
}

RankMap::RankMap() {
  named(this, "Map of ranks");
  setFrameShape(NoFrame);
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
}

void RankMap::set(Shared<Contents> contents) {
  contents_ = std::move(contents);
  current_ = contents_->open->first_process;
  lit_.clear();
  arrange();
}

void RankMap::mark(std::size_t process, const std::vector<std::size_t>& groups) {
  current_ = process;
  lit_.assign(groups.empty() ? 0 : contents_->open->diagnosis.groups.size(), false);
  for (const std::size_t group : groups) lit_[group] = true;
  const QRect cell = cell_of(process);
  if (cell.top() < 0 || cell.bottom() > viewport()->height())
    verticalScrollBar()->setValue(verticalScrollBar()->value() + cell.center().y() -
                                  (viewport()->height() / 2));
  setAccessibleDescription(contents_->open->describe(process));
  viewport()->update();
}

void RankMap::arrange() {
  if (!contents_) return;
  const std::size_t count = contents_->places.size();
  const QFontMetrics metrics(scaled_font(0.9));
  numbered_ = count <= kMostNumbered;
  const bool with_names = count <= kMostWithNames;
  cell_ = numbered_    ? QSize(metrics.horizontalAdvance(QString::number(contents_->highest_rank)) + 29,
                               metrics.height() + 12)
          : with_names ? QSize(15, 15)
                       : QSize(10, 10);
  label_height_ = with_names ? metrics.height() + 3 : 0;
  padding_ = with_names ? 6 : 1;
  const int room = std::max(viewport()->width() - (2 * kEdge), 100);
  // Names have about the same length, and measuring thousands would take too long.
  const int letter = metrics.horizontalAdvance('0');
  boxes_.clear();
  QPoint corner(kEdge, kEdge);
  height_ = kEdge;
  for (const NodeProcesses& node : contents_->nodes) {
    const int members = static_cast<int>(node.processes.size());
    const int columns = std::clamp((room - (2 * padding_)) / cell_.width(), 1, members);
    const int name =
        with_names ? std::min(letter * static_cast<int>(node.host.empty() ? 12 : node.host.size()) + 4, 170)
                   : 0;
    const QSize size(std::max(columns * cell_.width(), name) + (2 * padding_),
                     label_height_ + (((members + columns - 1) / columns) * cell_.height()) + (2 * padding_));
    if (corner.x() > kEdge && corner.x() + size.width() > room + kEdge) corner = {kEdge, height_ + padding_};
    boxes_.push_back({{corner, size}, columns});
    height_ = std::max(height_, corner.y() + size.height());
    corner.rx() += size.width() + padding_ + (with_names ? 0 : 3);
  }
  height_ += kEdge;
  verticalScrollBar()->setRange(0, height_ - viewport()->height());
  verticalScrollBar()->setPageStep(viewport()->height());
  verticalScrollBar()->setSingleStep(cell_.height());
  viewport()->update();
}

// The first node of the row of nodes that has this height of the whole map.
std::size_t RankMap::first_node_below(int top) const {
  const auto top_of = [](const NodeBox& box) { return box.area.top(); };
  const auto after = std::ranges::upper_bound(boxes_, top, {}, top_of);
  if (after == boxes_.begin()) return 0;
  return std::ranges::lower_bound(boxes_, (after - 1)->area.top(), {}, top_of) - boxes_.begin();
}

QRect RankMap::cell_at(std::size_t node, int place) const {
  const auto& [area, columns] = boxes_[node];
  return {area.topLeft() + QPoint(padding_ + (place % columns * cell_.width()),
                                  padding_ + label_height_ + (place / columns * cell_.height()) -
                                      verticalScrollBar()->value()),
          cell_};
}

QRect RankMap::cell_of(std::size_t process) const {
  const auto [node, place] = contents_->places[process];
  return cell_at(node, place);
}

std::optional<std::size_t> RankMap::process_at(QPoint point) const {
  const int top = point.y() + verticalScrollBar()->value();
  for (std::size_t node = first_node_below(top); node < boxes_.size() && boxes_[node].area.top() <= top;
       ++node) {
    const QPoint inside = point - cell_at(node, 0).topLeft();
    const int column = inside.x() / cell_.width();
    if (inside.x() < 0 || inside.y() < 0 || column >= boxes_[node].columns) continue;
    const std::size_t place = (inside.y() / cell_.height() * boxes_[node].columns) + column;
    if (place < contents_->nodes[node].processes.size()) return contents_->nodes[node].processes[place];
  }
  return std::nullopt;
}

// Those that failed are solid, so that one stands out among thousands.
QPixmap RankMap::cell_picture(State state, bool dimmed) const {
  QPixmap picture(cell_ * devicePixelRatioF());
  picture.setDevicePixelRatio(devicePixelRatioF());
  picture.fill(Qt::transparent);
  QPainter painter(&picture);
  painter.setOpacity(dimmed ? 0.4 : 1);
  const Tone tone = tone_of(state);
  const bool solid = state < State::killed || state == State::running;
  const double gap = numbered_ ? 2 : 0.5;
  const QRectF area = QRectF({}, cell_).adjusted(gap, gap, -gap, -gap);
  draw_rounded(painter, area, solid ? colour(tone) : tint(tone, 0.22), Qt::NoPen, numbered_ ? 4 : 2);
  const double side = numbered_ ? 9 : area.width() * 0.6;
  QRectF shape(0, 0, side, side);
  shape.moveCenter(numbered_ ? QPointF(area.left() + 10, area.center().y()) : area.center());
  draw_state(painter, shape, state, solid ? card_colour() : colour(tone));
  return picture;
}

void RankMap::paint_node(QPainter& painter, std::size_t node,
                         std::map<std::pair<State, bool>, QPixmap>& pictures) const {
  const auto& [host, members] = contents_->nodes[node];
  const QRect area = boxes_[node].area.translated(0, -verticalScrollBar()->value());
  if (label_height_ > 0) {
    draw_rounded(painter, area, well_colour());
    const QRect label(area.left() + padding_ + 2, area.top() + padding_ - 1, area.width() - (2 * padding_),
                      label_height_);
    painter.setPen(colour(Tone::quiet));
    painter.drawText(label, painter.fontMetrics().elidedText(host.empty() ? "unknown node" : shown(host),
                                                             Qt::ElideMiddle, label.width()));
  }
  const int first = std::max(0, -cell_at(node, 0).top() / cell_.height()) * boxes_[node].columns;
  for (int place = first; place < std::ssize(members) && cell_at(node, place).top() < viewport()->height();
       ++place) {
    const Process& process = contents_->open->process(members[place]);
    const bool dimmed = !lit_.empty() && !lit_[contents_->open->group_of[members[place]]];
    QPixmap& picture = pictures[{process.state, dimmed}];
    if (picture.isNull()) picture = cell_picture(process.state, dimmed);
    const QRect cell = cell_at(node, place);
    painter.drawPixmap(cell.topLeft(), picture);
    if (!numbered_) continue;
    const bool solid = process.state < State::killed || process.state == State::running;
    painter.setPen(solid && !dimmed ? card_colour() : colour(dimmed ? Tone::quiet : Tone::plain));
    painter.drawText(cell.adjusted(18, 0, -5, 0), Qt::AlignCenter,
                     process.id.rank ? QString::number(*process.id.rank) : "?");
  }
}

void RankMap::paintEvent(QPaintEvent* /*event*/) {
  if (!contents_) return;
  QPainter painter(viewport());
  painter.setFont(scaled_font(0.9));
  std::map<std::pair<State, bool>, QPixmap> pictures;
  const int top = verticalScrollBar()->value();
  for (std::size_t node = first_node_below(top);
       node < boxes_.size() && boxes_[node].area.top() < top + viewport()->height(); ++node)
    paint_node(painter, node, pictures);
  const int ring = numbered_ ? 1 : 3;
  draw_rounded(painter, cell_of(current_).adjusted(-ring, -ring, ring, ring), Qt::NoBrush,
               QPen(colour(hasFocus() ? Tone::blue : Tone::plain), 2), 6);
}

void RankMap::resizeEvent(QResizeEvent* /*event*/) {
  arrange();
}

void RankMap::mousePressEvent(QMouseEvent* event) {
  if (const auto process = process_at(event->pos())) Q_EMIT chosen(*process);
}

void RankMap::keyPressEvent(QKeyEvent* event) {
  const auto& nodes = contents_->nodes;
  const auto [node, place] = contents_->places[current_];
  const std::vector<std::size_t>& members = nodes[node].processes;
  std::optional<std::size_t> next;
  if (event->key() == Qt::Key_Right) {
    next = place + 1 < std::ssize(members) ? members[place + 1]
                                           : nodes[(node + 1) % nodes.size()].processes.front();
  } else if (event->key() == Qt::Key_Left) {
    next = place > 0 ? members[place - 1] : nodes[(node + nodes.size() - 1) % nodes.size()].processes.back();
  } else if (event->key() == Qt::Key_Up || event->key() == Qt::Key_Down) {
    // The next cell may lie beyond a node's name.
    constexpr int kTries = 12;
    const QPoint step(0, (event->key() == Qt::Key_Up ? -1 : 1) * cell_.height() / 2);
    for (int tried = 2; tried < kTries && next.value_or(current_) == current_; ++tried)
      next = process_at(cell_of(current_).center() + (step * tried));
  } else {
    QAbstractScrollArea::keyPressEvent(event);
  }
  if (next) Q_EMIT chosen(*next);
}

bool RankMap::viewportEvent(QEvent* event) {
  if (event->type() != QEvent::ToolTip) return QAbstractScrollArea::viewportEvent(event);
  const auto* help = static_cast<QHelpEvent*>(event);
  const auto process = process_at(help->pos());
  QToolTip::showText(help->globalPos(), process ? plain_tip(contents_->open->describe(*process)) : "", this);
  return true;
}

}  // namespace inquest::gui
