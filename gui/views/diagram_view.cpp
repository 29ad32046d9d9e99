#include "gui/views/diagram_view.h"

#include <QPainterPath>
#include <QWheelEvent>
#include <cmath>

#include "gui/views/elements.h"

namespace inquest::gui {
namespace {

constexpr double kZoomStep = 1.2;
constexpr double kSmallestLegible = 0.72;

QFont diagram_font(bool bold) {
  QFont font = fixed_font();
  font.setPixelSize(12);
  font.setBold(bold);
  font.setHintingPreference(QFont::PreferNoHinting);
  return font;
}

// Where the line from a box's middle towards a point leaves it.
QPointF border_towards(const QRectF& area, QPointF point) {
  const QPointF way = point - area.center();
  const double reach =
      std::max(std::abs(way.x()) / (area.width() / 2 + 4), std::abs(way.y()) / (area.height() / 2 + 4));
  return area.center() + way / std::max(reach, 1e-6);
}

}  // namespace

DiagramView::DiagramView() {
  named(this, "Diagram");
  setScene(new QGraphicsScene(this));
  setFrameShape(NoFrame);
  setAcceptDrops(false);
  setDragMode(ScrollHandDrag);
  setTransformationAnchor(AnchorViewCenter);
  setRenderHints(QPainter::Antialiasing | QPainter::TextAntialiasing);
}

void DiagramView::set(Shared<Diagram> diagram) {
  diagram_ = std::move(diagram);
  current_ = -1;
  zoomed_by_user_ = false;
  setSceneRect(diagram_->bounds());
  frame_first();
  viewport()->update();
}

// All of it if that can be read, and else the first failure.
void DiagramView::frame_first() {
  const QSizeF room = maximumViewportSize() - QSize(4, 4);
  set_scale(std::clamp(std::min(room.width() / sceneRect().width(), room.height() / sceneRect().height()),
                       kSmallestLegible, 1.0));
  centerOn(sceneRect().topLeft());
  if (current_ >= 0) ensureVisible(diagram_->boxes[current_].area, 12, 12);
}

bool DiagramView::is_marked(const Diagram::Box& box) const {
  return box.groups.empty() ? box.process == process_ : std::ranges::count(box.groups, group_) > 0;
}

void DiagramView::mark(std::size_t process, std::size_t group) {
  process_ = process;
  group_ = group;
  viewport()->update();
  if (choosing_) return;
  current_ = -1;
  for (int index = 0; index < std::ssize(diagram_->boxes); ++index) {
    if (is_marked(diagram_->boxes[index])) current_ = index;
  }
  if (current_ >= 0) ensureVisible(diagram_->boxes[current_].area, 12, 12);
}

void DiagramView::set_scale(double scale) {
  setTransform(QTransform::fromScale(scale, scale));
}

void DiagramView::zoom(double factor) {
  zoomed_by_user_ = true;
  set_scale(std::clamp(transform().m11() * factor, 0.005, 3.0));
}

void DiagramView::fit() {
  zoomed_by_user_ = true;
  fitInView(sceneRect(), Qt::KeepAspectRatio);
  set_scale(std::min(transform().m11(), 1.3));
}

void DiagramView::draw_box(QPainter& painter, const Diagram::Box& box) const {
  const Tone tone = box.state ? tone_of(*box.state) : Tone::grey;
  const bool current = current_ >= 0 && &box == &diagram_->boxes[current_];
  draw_rounded(painter, box.area, card_colour(), Qt::NoPen, 6);
  if (box.state) {
    painter.save();
    painter.setClipRect(
        box.lines.size() == 1 ? box.area : box.area_of(0).adjusted(0, -Diagram::kMargin, 0, 2),
        Qt::IntersectClip);
    draw_rounded(painter, box.area, tint(tone, 0.16), Qt::NoPen, 6);
    painter.restore();
  }
  draw_rounded(painter, box.area, Qt::NoBrush,
               current ? QPen(colour(hasFocus() ? Tone::blue : Tone::plain), 2) : QPen(tint(tone, 0.55)), 6);
  constexpr double kSmallestText = 0.3;
  if (transform().m11() < kSmallestText) return;
  for (std::size_t index = 0; index < box.lines.size(); ++index) {
    const Diagram::Line& line = box.lines[index];
    QRectF area = box.area_of(index).adjusted(Diagram::kMargin, 0, -Diagram::kMargin, 0);
    if (box.state && index == 0) {
      draw_state(painter, {area.left() + 1, area.center().y() - 5, 10, 10}, *box.state, colour(tone));
      area.setLeft(area.left() + 18);
    }
    painter.setFont(diagram_font(line.strong));
    painter.setPen(colour(line.tone));
    painter.drawText(area, Qt::AlignVCenter, line.text);
    painter.setFont(diagram_font(false));
    painter.setPen(colour(Tone::quiet));
    painter.drawText(area, Qt::AlignVCenter | Qt::AlignRight, line.detail);
  }
}

void DiagramView::draw_branch(QPainter& painter, const Diagram::Edge& edge) const {
  const Diagram::Box& box = diagram_->boxes[edge.to];
  const QPointF end(box.area.center().x(), box.area.top());
  QPainterPath path(end);
  if (edge.from < 0) {
    path.lineTo(end - QPointF(0, 18));
  } else {
    const QRectF& above = diagram_->boxes[edge.from].area;
    const double level = above.bottom() + 13;
    path.lineTo(end.x(), level);
    path.lineTo(above.center().x(), level);
    path.lineTo(above.center().x(), above.bottom());
  }
  const bool marked = is_marked(box);
  painter.strokePath(path, QPen(marked ? colour(Tone::plain) : tint(Tone::plain, 0.35), marked ? 2 : 1.2,
                                Qt::SolidLine, Qt::FlatCap, Qt::RoundJoin));
  QRectF pill(0, 0, (static_cast<double>(edge.label.size()) + 2) * Diagram::kLetter, Diagram::kLine);
  pill.moveCenter(end - QPointF(0, 19));
  draw_rounded(painter, pill, card_colour(), tint(Tone::plain, marked ? 0.8 : 0.3), Diagram::kLine / 2);
  painter.setFont(diagram_font(marked));
  painter.setPen(colour(Tone::plain));
  painter.drawText(pill, Qt::AlignCenter, edge.label);
}

void DiagramView::draw_arrow(QPainter& painter, const Diagram::Edge& edge) const {
  const QRectF& from = diagram_->boxes[edge.from].area;
  const QRectF& to = diagram_->boxes[edge.to].area;
  QPainterPath path;
  QPointF bend;
  if (edge.from == edge.to) {
    path.moveTo(from.center().x() - 20, from.top() - 2);
    bend = {from.center().x() + 34, from.top() - 42};
    path.cubicTo(bend - QPointF(68, 0), bend, {from.center().x() + 20, from.top() - 3});
  } else {
    // Two that wait for each other need two lines.
    const bool mutual = std::ranges::any_of(diagram_->edges, [&](const Diagram::Edge& other) {
      return other.from == edge.to && other.to == edge.from;
    });
    const QPointF way = to.center() - from.center();
    bend = from.center() + way / 2 + QPointF(way.y(), -way.x()) * (mutual ? 0.14 : 0);
    path.moveTo(border_towards(from, bend));
    path.quadTo(bend, border_towards(to, bend));
  }
  const bool marked = is_marked(diagram_->boxes[edge.from]);
  const QColor ink = colour(marked ? Tone::plain : Tone::quiet);
  painter.strokePath(path, QPen(ink, marked ? 2 : 1.4));
  QLineF back(path.currentPosition(), bend);
  back.setLength(12);
  QPolygonF head = {back.p1()};
  for (const double turn : {24.0, -48.0}) {
    back.setAngle(back.angle() + turn);
    head << back.p2();
  }
  painter.setPen(ink);
  painter.setBrush(ink);
  painter.drawPolygon(head);
}

void DiagramView::drawBackground(QPainter* painter, const QRectF& exposed) {
  painter->fillRect(exposed.adjusted(-2, -2, 2, 2), page_colour());
  const std::vector<Diagram::Box>& boxes = diagram_->boxes;
  constexpr double kReach = 130;
  const QRectF near = exposed.adjusted(-kReach, -kReach, kReach, kReach);
  for (const bool marked : {false, true}) {
    for (const Diagram::Edge& edge : diagram_->edges) {
      if (is_marked(boxes[edge.to]) != marked ||
          !near.intersects(boxes[edge.to].area | boxes[std::max(edge.from, 0)].area))
        continue;
      diagram_->is_tree ? draw_branch(*painter, edge) : draw_arrow(*painter, edge);
    }
  }
  for (const Diagram::Box& box : boxes) {
    if (near.intersects(box.area)) draw_box(*painter, box);
  }
}

void DiagramView::resizeEvent(QResizeEvent* event) {
  QGraphicsView::resizeEvent(event);
  if (!zoomed_by_user_ && !diagram_->boxes.empty()) frame_first();
}

void DiagramView::wheelEvent(QWheelEvent* event) {
  if (!event->modifiers().testFlag(Qt::ControlModifier)) return QGraphicsView::wheelEvent(event);
  const QPoint cursor = event->position().toPoint();
  const QPointF under = mapToScene(cursor);
  zoom(std::pow(kZoomStep, event->angleDelta().y() / 120.0));
  centerOn(mapToScene(viewport()->rect().center()) + under - mapToScene(cursor));
}

void DiagramView::choose(int box, int frame) {
  current_ = box;
  choosing_ = true;
  Q_EMIT chosen(diagram_->boxes[box], frame);
  choosing_ = false;
  viewport()->update();
}

void DiagramView::mousePressEvent(QMouseEvent* event) {
  QGraphicsView::mousePressEvent(event);
  const QPointF point = mapToScene(event->pos());
  for (int index = 0; index < std::ssize(diagram_->boxes); ++index) {
    const Diagram::Box& box = diagram_->boxes[index];
    if (!box.area.contains(point)) continue;
    int frame = -1;
    for (std::size_t line = 0; line < box.lines.size(); ++line) {
      if (box.area_of(line).contains(point)) frame = box.lines[line].frame;
    }
    return choose(index, frame);
  }
}

void DiagramView::keyPressEvent(QKeyEvent* event) {
  const int key = event->key();
  if (key == Qt::Key_Plus || key == Qt::Key_Equal) return zoom(kZoomStep);
  if (key == Qt::Key_Minus) return zoom(1 / kZoomStep);
  if (key == Qt::Key_0) return fit();
  const QPointF way((key == Qt::Key_Right) - (key == Qt::Key_Left),
                    (key == Qt::Key_Down) - (key == Qt::Key_Up));
  if (way.isNull() || diagram_->boxes.empty()) return QGraphicsView::keyPressEvent(event);

  // The nearest box whose top lies that way.
  const auto top_of = [&](int index) {
    return QPointF(diagram_->boxes[index].area.center().x(), diagram_->boxes[index].area.top());
  };
  int best = std::max(current_, 0);
  double least = std::numeric_limits<double>::max();
  for (int index = 0; current_ >= 0 && index < std::ssize(diagram_->boxes); ++index) {
    const QPointF offset = top_of(index) - top_of(current_);
    const double along = QPointF::dotProduct(offset, way);
    const double cost = along + (3 * (offset - way * along).manhattanLength());
    if (along < 1 || cost >= least) continue;
    least = cost;
    best = index;
  }
  choose(best, -1);
  ensureVisible(diagram_->boxes[best].area, 12, 12);
}

}  // namespace inquest::gui
