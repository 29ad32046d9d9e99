#pragma once

#include <QRectF>
#include <optional>

#include "gui/models/open_case.h"

namespace inquest::gui {

// Boxes of text and the lines between them, laid out for a fixed-width font.
struct Diagram {
  static constexpr double kLetter = 7.25;
  static constexpr double kLine = 19;
  static constexpr double kMargin = 8;

  struct Line {
    QString text;
    QString detail;  // quieter, at the right
    Tone tone = Tone::plain;
    bool strong = false;
    int frame = -1;  // in the stack of the box's process
  };
  struct Box {
    std::optional<State> state;  // if it has one, its first line is a heading
    std::vector<Line> lines;
    std::vector<std::size_t> groups;  // that it stands for; if none, it stands for its process alone
    std::size_t process = 0;          // the first of them
    QRectF area;

    [[nodiscard]] QRectF area_of(std::size_t line) const;
  };
  struct Edge {
    int from;  // negative if it comes from above the diagram
    int to;
    QString label;
  };

  [[nodiscard]] QRectF bounds() const;

  bool is_tree = true;  // otherwise its edges are arrows
  std::vector<Box> boxes;
  std::vector<Edge> edges;
  QString caption;
};

// The merged stacks, outermost frame at the top, with the ranks on the edges.
Diagram stack_diagram(const OpenCase& open);

// Who waits for whom. It has no boxes if nobody is known to wait.
Diagram wait_diagram(const OpenCase& open);

}  // namespace inquest::gui
