#include "analyzer/report/shapes.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>
#include <unordered_map>

#include "analyzer/diagnose/facts/layers.h"
#include "analyzer/diagnose/facts/wording.h"
#include "analyzer/report/phrases.h"

namespace inquest {
namespace {

constexpr std::size_t kMostFrames = 256;

class StackMerger {
 public:
  explicit StackMerger(const Diagnosis& diagnosis) : diagnosis_(diagnosis) {}

  // All of `groups` have the same `depth` outer frames.
  [[nodiscard]] std::vector<Branch> branches(const std::vector<std::size_t>& groups,
                                             std::size_t depth) const {
    std::vector<Branch> parts;
    for (const std::size_t group : groups) {
      const auto same = std::ranges::find_if(
          parts, [&](const Branch& part) { return agree(part.groups[0], group, depth); });
      (same == parts.end() ? parts.emplace_back() : *same).groups.push_back(group);
    }
    for (Branch& part : parts) grow(part, depth);
    return parts;
  }

 private:
  // Counted from the outermost. Of a runaway recursion only the inner end is kept.
  [[nodiscard]] const Frame* frame_at(std::size_t group, std::size_t depth) const {
    const Stack& stack = diagnosis_.first_of(diagnosis_.groups[group]).frames();
    const std::size_t size = std::min(stack.size(), kMostFrames);
    return depth < size ? &stack[size - 1 - depth] : nullptr;
  }

  [[nodiscard]] bool agree(std::size_t one, std::size_t other, std::size_t depth) const {
    const Frame* left = frame_at(one, depth);
    const Frame* right = frame_at(other, depth);
    return left && right && left->function == right->function && place_of(*left) == place_of(*right);
  }

  void grow(Branch& branch, std::size_t depth) const {
    const auto is_shared = [&](std::size_t group) { return agree(branch.groups[0], group, depth); };
    for (; std::ranges::all_of(branch.groups, is_shared); ++depth)
      branch.frames.push_back(frame_at(branch.groups[0], depth));
    if (branch.groups.size() > 1) branch.branches = branches(branch.groups, depth);
  }

  const Diagnosis& diagnosis_;
};

// Without an allocation of the driver's, the mapping that the message starts in.
std::optional<Span> home_of(const Buffer& buffer, std::uint64_t start, const Process& process) {
  if (buffer.place.allocation) return buffer.place.allocation->span;
  const auto mapping = process.memory ? process.memory->mappings.at(start) : std::nullopt;
  return mapping ? std::optional(mapping->span) : std::nullopt;
}

}  // namespace

std::vector<std::size_t> Branch::processes(const Diagnosis& diagnosis) const {
  std::vector<std::size_t> all;
  for (const std::size_t group : groups) {
    const std::vector<std::size_t>& members = diagnosis.groups[group].processes;
    all.insert(all.end(), members.begin(), members.end());
  }
  return all;
}

std::vector<Branch> merged_stacks(const Diagnosis& diagnosis) {
  std::vector<std::size_t> groups(std::min(diagnosis.groups.size(), kMostMergedGroups));
  std::iota(groups.begin(), groups.end(), 0);
  return StackMerger(diagnosis).branches(groups, 0);
}

std::vector<NodeProcesses> processes_by_node(const Case& job) {
  std::vector<std::size_t> order(job.processes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(
      order, {}, [&](std::size_t index) { return job.processes[index].id.rank.value_or(INT32_MAX); });
  std::vector<NodeProcesses> nodes;
  std::unordered_map<std::string_view, std::size_t> places;
  for (const std::size_t index : order) {
    const std::string& host = job.processes[index].id.host;
    const auto [place, is_new] = places.try_emplace(host, nodes.size());
    if (is_new) nodes.push_back({host});
    nodes[place->second].processes.push_back(index);
  }
  return nodes;
}

std::optional<BufferLayout> layout_of(const Buffer& buffer, const Process& process) {
  using enum BufferLayout::Kind;
  if (!buffer.span || buffer.span->end <= buffer.span->begin) return std::nullopt;
  const Span sent = *buffer.span;
  const std::optional<Span> around = home_of(buffer, sent.begin, process);
  BufferLayout layout{.whole = {std::min(sent.begin, around.value_or(sent).begin),
                                std::max(sent.end, around.value_or(sent).end)}};
  layout.tracks.push_back(
      {buffer.place.allocation ? "Allocation" : "Mapping", {}, capitalised(place_text(buffer.place))});
  if (around) layout.tracks.back().bars.push_back({buffer.place.freed ? freed : home, *around});

  layout.tracks.push_back({"Message",
                           {{message, sent}},
                           fmt::format("{} at {} in {}: {} from {:#x}", buffer.call, site_text(buffer.site),
                                       process_text(process), size_text(sent.size()), sent.begin)});
  if (around && buffer.overrun == true && around->end < sent.end && sent.begin < around->end) {
    layout.tracks.back().bars.push_back({beyond, {around->end, sent.end}});
    layout.tracks.back().caption += ", the last " + size_text(sent.end - around->end) + " past the end";
  }
  if (const auto fault = process.fault_address; fault && sent.holds(*fault)) {
    layout.tracks.push_back(
        {"Fault",
         {{beyond, {*fault, *fault}}},
         fmt::format("{:#x}, {}", *fault,
                     *fault == sent.begin ? "the message's first byte"
                                          : size_text(*fault - sent.begin) + " into the message")});
  }
  return layout;
}

const Buffer* blamed_buffer(const Process& process) {
  if (!process.memory || !process.facts.find("buffer.touched")) return nullptr;
  const auto guilt = [](const Buffer& buffer) {
    if (!is_active(buffer.progress) || !buffer.span || buffer.span->end <= buffer.span->begin) return 0;
    if (buffer.holds_fault) return 3;
    if (buffer.place.freed || buffer.overrun == true) return 2;
    return buffer.place.location == Location::device ? 1 : 0;
  };
  const auto worst = std::ranges::max_element(process.memory->buffers, {}, guilt);
  return worst != process.memory->buffers.end() && guilt(*worst) > 0 ? &*worst : nullptr;
}

std::vector<std::reference_wrapper<const Buffer>> distinct_buffers(const Memory& memory) {
  std::vector<std::reference_wrapper<const Buffer>> distinct;
  std::set<std::uint64_t> seen;
  for (const Buffer& buffer : memory.buffers) {
    if (seen.insert(buffer.address).second || buffer.progress != Progress::finished)
      distinct.emplace_back(buffer);
  }
  return distinct;
}

}  // namespace inquest
