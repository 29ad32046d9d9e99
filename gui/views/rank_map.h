#pragma once

#include <QAbstractScrollArea>
#include <QPixmap>

#include "analyzer/report/shapes.h"
#include "gui/models/open_case.h"

namespace inquest::gui {

// A cell for each process, by node. Only what is in view is ever touched.
class RankMap : public QAbstractScrollArea {
  Q_OBJECT

 public:
  struct Contents {
    explicit Contents(Shared<OpenCase> of);

    Shared<OpenCase> open;
    std::vector<NodeProcesses> nodes;
    std::vector<std::pair<int, int>> places;  // by process: its node, and its place there
    std::map<State, qint64> counts;
    int highest_rank = 0;
  };

  RankMap();

  void set(Shared<Contents> contents);
  // Rings the process, and dims those that are in none of the groups, unless there are no groups.
  void mark(std::size_t process, const std::vector<std::size_t>& groups);
  [[nodiscard]] QRect cell_of(std::size_t process) const;  // in the viewport
  [[nodiscard]] int full_height() const { return height_; }

 Q_SIGNALS:
  void chosen(std::size_t process);

 private:
  struct NodeBox {
    QRect area;
    int columns;
  };

  void arrange();
  [[nodiscard]] std::size_t first_node_below(int top) const;
  [[nodiscard]] QRect cell_at(std::size_t node, int place) const;
  [[nodiscard]] std::optional<std::size_t> process_at(QPoint point) const;
  [[nodiscard]] QPixmap cell_picture(State state, bool dimmed) const;
  void paint_node(QPainter& painter, std::size_t node,
                  std::map<std::pair<State, bool>, QPixmap>& pictures) const;

  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  bool viewportEvent(QEvent* event) override;

  Shared<Contents> contents_;
  std::vector<NodeBox> boxes_;
  QSize cell_;  // with its gap
  int label_height_ = 0;
  int padding_ = 0;
  int height_ = 0;
  bool numbered_ = false;
  std::size_t current_ = 0;
  std::vector<bool> lit_;  // by group; empty if all are
};

}  // namespace inquest::gui
