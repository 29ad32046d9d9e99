#include "gui/models/diagram.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <set>

#include "analyzer/diagnose/facts/wording.h"
#include "analyzer/diagnose/fingerprint.h"
#include "analyzer/report/phrases.h"
#include "analyzer/report/shapes.h"

namespace inquest::gui {
namespace {

using Box = Diagram::Box;
using Line = Diagram::Line;

constexpr double kSideGap = 20;
constexpr double kLevelGap = 50;

QString brief(std::string_view text, int most) {
  const QString all = shown(text);
  return all.size() <= most ? all : all.left(most - 1) + "…";
}

void size_to_text(Box& box) {
  qsizetype letters = 16;
  for (const Line& line : box.lines) {
    const bool heading = box.state && &line == box.lines.data();
    letters = std::max(
        letters, line.text.size() + (line.detail.isEmpty() ? 0 : line.detail.size() + 2) + (heading ? 3 : 0));
  }
  box.area.setSize({(static_cast<double>(letters) * Diagram::kLetter) + (2 * Diagram::kMargin),
                    (static_cast<double>(box.lines.size()) * Diagram::kLine) + Diagram::kMargin +
                        (box.state && box.lines.size() > 1 ? 4 : 0)});
}

Line frame_line(const Frame& frame, Layer layer, int index) {
  const bool has_line = !frame.file.empty() && frame.line > 0;
  const std::string name = bare_name(frame.function);
  return {brief(name.empty() ? place_of(frame) : name, 34),
          has_line && !name.empty() && layer == Layer::application ? brief(place_of(frame), 26) : "",
          tone_of(layer), layer == Layer::application, index};
}

// Of a long stretch in libraries only the ends are drawn, and of a long stack too. The table has them all.
void add_frames(const Branch& branch, const Stack& stack, int innermost, Box& box) {
  constexpr int kMostLines = 16;
  const int count = static_cast<int>(branch.frames.size());
  std::vector<Layer> layers;
  layers.reserve(count);
  for (const Frame* frame : branch.frames) layers.push_back(layer_of(*frame));
  const auto is_drawn = [&](int at) {
    if (count > kMostLines * 3 && at >= kMostLines / 2 && at < count - kMostLines) return false;
    return at == 0 || at == count - 1 || layers[at] == Layer::application || layers[at - 1] != layers[at];
  };
  for (int at = 0; at < count;) {
    int end = at + 1;
    while (!is_drawn(at) && !is_drawn(end)) ++end;
    const int index = std::min(innermost + count - 1 - at, static_cast<int>(stack.size()) - 1);
    box.lines.push_back(end - at > 1 ? Line{"… " + counted(end - at, "frame"), "", Tone::quiet, false, index}
                                     : frame_line(*branch.frames[at], layers[at], index));
    at = end;
  }
}

class TreeLayout {
 public:
  explicit TreeLayout(const Diagnosis& diagnosis) : diagnosis_(diagnosis) {}

  // Returns the right edge of all that it has placed.
  double place(const Branch& branch, int parent, double left, double top) {
    const int index = static_cast<int>(diagram.boxes.size());
    diagram.boxes.push_back(box_of(branch));
    const std::vector<std::size_t> processes = branch.processes(diagnosis_);
    QString label = brief(who(diagnosis_, processes), 30);
    if (processes.size() > 2 && label.startsWith("rank")) label += QString(" (%L1)").arg(processes.size());
    diagram.edges.push_back({parent, index, label});

    const QSizeF size = diagram.boxes[index].area.size();
    const double width = std::max(size.width(), (static_cast<double>(label.size()) + 2) * Diagram::kLetter);
    double right = left - kSideGap;
    for (const Branch& inner : branch.branches)
      right = place(inner, index, right + kSideGap, top + size.height() + kLevelGap);
    if (const double spare = left + width - right; spare > 0) {
      for (std::size_t below = index + 1; below < diagram.boxes.size(); ++below)
        diagram.boxes[below].area.translate(spare / 2, 0);
      right += spare;
    }
    // Over a wide subtree a box stays near the first failure, where the view starts.
    constexpr double kFarthest = 420;
    diagram.boxes[index].area.moveTo(left + std::min((right - left - size.width()) / 2, kFarthest), top);
    return right;
  }

  Diagram diagram;

 private:
  [[nodiscard]] Box box_of(const Branch& branch) const {
    const Group& group = diagnosis_.groups[branch.groups[0]];
    const Process& first = diagnosis_.first_of(group);
    Box box{.groups = branch.groups, .process = group.processes[0]};
    if (branch.branches.empty()) {
      box.state = first.state;
      box.lines.push_back({brief(capitalised(how_it_ended(first)), 44), "", tone_of(first.state), true});
      if (first.frames().empty()) box.lines.push_back({"No stack is known", "", Tone::quiet});
    }
    if (!branch.frames.empty())
      add_frames(branch, first.frames(), static_cast<int>(branch.frames.back() - first.frames().data()), box);
    size_to_text(box);
    return box;
  }

  const Diagnosis& diagnosis_;
};

const std::vector<std::size_t>& awaited_by(const Process& process) {
  static const std::vector<std::size_t> nobody;
  return process.activity ? process.activity->waits_for : nobody;
}

// The processes of each box. One that is waited for stands alone, and those that wait alike stand together,
// unless each group is to be one box.
std::vector<std::vector<std::size_t>> parties_of(const OpenCase& open, bool by_group) {
  const std::size_t count = open.diagnosis.job.processes.size();
  std::vector<bool> awaited(count);
  for (const Process& process : open.diagnosis.job.processes) {
    for (const std::size_t other : awaited_by(process)) awaited[other] = true;
  }
  using Likeness = std::pair<std::size_t, std::vector<std::size_t>>;
  std::vector<std::vector<std::size_t>> parties;
  for (const Group& group : open.diagnosis.groups) {
    std::map<Likeness, std::size_t> alike;
    for (const std::size_t index : group.processes) {
      const std::vector<std::size_t>& others = awaited_by(open.process(index));
      if (!awaited[index] && others.empty()) continue;
      const auto [party, is_new] = alike.try_emplace(
          by_group ? Likeness() : Likeness(awaited[index] ? index : count, others), parties.size());
      if (is_new) parties.emplace_back();
      parties[party->second].push_back(index);
    }
  }
  return parties;
}

Box party_box(const OpenCase& open, const std::vector<std::size_t>& party) {
  const Process& first = open.process(party[0]);
  Box box{.state = first.state, .process = party[0]};
  if (party.size() > 1) box.groups = {open.group_of[party[0]]};
  box.lines.push_back({brief(capitalised(who(open.diagnosis, party)), 30), "", tone_of(first.state), true});
  const Fact* call = first.facts.find("mpi.call");
  std::string doing = first.state == State::running ? "outside MPI" : how_it_ended(first);
  if (call && first.state == State::waiting) doing = to_string(call->value);
  box.lines.push_back({brief(doing, 34)});
  if (first.activity && party.size() == 1 && first.state == State::waiting) {
    const std::vector<Call>& calls = first.activity->calls;
    const auto pending = std::ranges::find_if(calls, [](const Call& each) {
      // In another communicator the peer's number would contradict the arrow.
      return each.progress <= Progress::awaited && each.communicator == "MPI_COMM_WORLD" &&
             !each.transfers.empty() && each.transfers.back().tag;
    });
    if (pending != calls.end())
      box.lines.push_back({brief(transfer_text(pending->transfers.back(), pending->communicator), 34)});
  }
  if (const Frame* frame = caller_frame(first.stack))
    box.lines.push_back({brief(place_of(*frame), 34), "", Tone::quiet, false,
                         static_cast<int>(frame - first.frames().data())});
  if (const Fact* reason = first.facts.find("wait.reason")) {
    const std::string value = to_string(reason->value);
    box.lines.push_back({value == "cycle" ? "in the cycle" : "holds the job up", "", Tone::red, true});
  }
  size_to_text(box);
  return box;
}

// How many waits lie between each box and one that waits for nobody; empty if there is a cycle.
std::vector<std::size_t> levels_of(const Diagram& diagram) {
  std::vector<std::size_t> levels(diagram.boxes.size());
  for (std::size_t round = 0; round <= levels.size(); ++round) {
    bool moved = false;
    for (const Diagram::Edge& edge : diagram.edges) {
      if (edge.from == edge.to || levels[edge.from] > levels[edge.to]) continue;
      levels[edge.from] = levels[edge.to] + 1;
      moved = true;
    }
    if (!moved) return levels;
  }
  return {};
}

void place_in_levels(const std::vector<std::size_t>& levels, QSizeF cell, Diagram& diagram) {
  std::map<std::size_t, double> placed;
  for (std::size_t index = 0; index < levels.size(); ++index) {
    const double column =
        placed[levels[index]]++ - (static_cast<double>(std::ranges::count(levels, levels[index]) - 1) / 2);
    diagram.boxes[index].area.moveCenter(
        {column * cell.width(), -static_cast<double>(levels[index]) * cell.height()});
  }
}

// In the order of the waits, so that a cycle goes round.
void place_in_ring(QSizeF cell, Diagram& diagram) {
  std::vector<int> order;
  for (int start = 0; start < std::ssize(diagram.boxes); ++start) {
    for (int at = start; at >= 0 && std::ranges::count(order, at) == 0;) {
      order.push_back(at);
      const auto next = std::ranges::find(diagram.edges, at, &Diagram::Edge::from);
      at = next == diagram.edges.end() ? -1 : next->to;
    }
  }
  const double step = 2 * std::numbers::pi / static_cast<double>(order.size());
  const double radius = (order.size() > 4 ? 0.7 : 0.55) / std::sin(step / 2);
  for (double angle = order.size() == 2 ? 0 : step / 2; const int index : order) {
    diagram.boxes[index].area.moveCenter(
        {-radius * cell.width() * std::cos(angle), -radius * cell.height() * std::sin(angle)});
    angle += step;
  }
}

}  // namespace

QRectF Diagram::Box::area_of(std::size_t line) const {
  const double gap = state && line > 0 ? 5 : 0;
  return {area.left(), area.top() + (kMargin / 2) + (static_cast<double>(line) * kLine) + gap, area.width(),
          kLine};
}

QRectF Diagram::bounds() const {
  QRectF all;
  for (const Box& box : boxes) all |= box.area;
  return all.adjusted(-kSideGap, -kLevelGap, kSideGap, kSideGap);
}

Diagram stack_diagram(const OpenCase& open) {
  TreeLayout layout(open.diagnosis);
  double left = 0;
  for (const Branch& branch : merged_stacks(open.diagnosis))
    left = layout.place(branch, -1, left, 0) + kSideGap;
  if (const std::size_t groups = open.diagnosis.groups.size(); groups > kMostMergedGroups)
    layout.diagram.caption =
        QString("The first %L1 of %L2 stacks. The map has every rank.").arg(kMostMergedGroups).arg(groups);
  return std::move(layout.diagram);
}

Diagram wait_diagram(const OpenCase& open) {
  constexpr std::size_t kMostBoxes = 40;
  Diagram diagram{.is_tree = false, .caption = "An arrow leads to the rank that is waited for."};
  constexpr std::size_t kMostApart = 16;
  std::vector<std::vector<std::size_t>> parties = parties_of(open, false);
  if (parties.size() > kMostApart) {
    parties = parties_of(open, true);
    diagram.caption += " Ranks with the same stack share a box.";
  }
  if (parties.size() > kMostBoxes) {
    diagram.caption += QString(" These are the first %L1 of %L2.").arg(kMostBoxes).arg(parties.size());
    parties.resize(kMostBoxes);
  }
  std::vector<int> box_of(open.group_of.size(), -1);
  QSizeF cell;
  for (const std::vector<std::size_t>& party : parties) {
    for (const std::size_t index : party) box_of[index] = static_cast<int>(diagram.boxes.size());
    cell = cell.expandedTo(diagram.boxes.emplace_back(party_box(open, party)).area.size());
  }
  std::set<std::pair<int, int>> waits;
  for (std::size_t index = 0; index < box_of.size(); ++index) {
    for (const std::size_t other : awaited_by(open.process(index))) {
      if (box_of[index] >= 0 && box_of[other] >= 0) waits.emplace(box_of[index], box_of[other]);
    }
  }
  for (const auto& [from, to] : waits) diagram.edges.push_back({from, to});
  const std::vector<std::size_t> levels = levels_of(diagram);
  if (levels.size() == parties.size()) {
    place_in_levels(levels, cell + QSizeF(kSideGap, kLevelGap), diagram);
  } else {
    place_in_ring(cell + QSizeF(kLevelGap, kLevelGap), diagram);
  }
  return diagram;
}

}  // namespace inquest::gui
