#pragma once

#include <QGraphicsView>

#include "gui/models/diagram.h"

namespace inquest::gui {

// Draws a diagram that can be zoomed, dragged and walked with the arrow keys.
class DiagramView : public QGraphicsView {
  Q_OBJECT

 public:
  DiagramView();

  void set(Shared<Diagram> diagram);
  // Rings the boxes on the way to a process.
  void mark(std::size_t process, std::size_t group);
  void zoom(double factor);
  void fit();

 Q_SIGNALS:
  // `frame` is negative for the box as a whole.
  void chosen(const inquest::gui::Diagram::Box& box, int frame);

 private:
  [[nodiscard]] bool is_marked(const Diagram::Box& box) const;
  void set_scale(double scale);
  void frame_first();
  void choose(int box, int frame);
  void draw_box(QPainter& painter, const Diagram::Box& box) const;
  void draw_branch(QPainter& painter, const Diagram::Edge& edge) const;
  void draw_arrow(QPainter& painter, const Diagram::Edge& edge) const;

  void drawBackground(QPainter* painter, const QRectF& exposed) override;
  void resizeEvent(QResizeEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

  Shared<Diagram> diagram_ = std::make_shared<Diagram>();
  std::size_t process_ = 0;
  std::size_t group_ = 0;
  int current_ = -1;
  bool choosing_ = false;
  bool zoomed_by_user_ = false;
};

}  // namespace inquest::gui
