#include "analyzer/report/figures.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <span>

#include "analyzer/diagnose/facts/layers.h"
#include "analyzer/diagnose/facts/wording.h"
#include "analyzer/report/particulars.h"
#include "analyzer/report/phrases.h"
#include "analyzer/report/terminal.h"

namespace inquest {
namespace {

constexpr std::size_t kMostGroups = 200;
constexpr std::size_t kMostFrames = 256;

class StackTree {
 public:
  explicit StackTree(const Diagnosis& diagnosis) : diagnosis_(diagnosis) {}

  // All of `groups` have the same `depth` outer frames.
  void branches(const std::vector<const Group*>& groups, std::size_t depth) {
    std::vector<std::vector<const Group*>> parts;
    for (const Group* group : groups) {
      const auto same =
          std::ranges::find_if(parts, [&](const auto& part) { return agree(*part[0], *group, depth); });
      (same == parts.end() ? parts.emplace_back() : *same).push_back(group);
    }
    for (const auto& part : parts) branch(part, depth);
  }

  std::string html;

 private:
  // Counted from the outermost. Of a runaway recursion only the inner end is kept.
  [[nodiscard]] const Frame* frame_at(const Group& group, std::size_t depth) const {
    const Stack& stack = diagnosis_.first_of(group).frames();
    const std::size_t size = std::min(stack.size(), kMostFrames);
    return depth < size ? &stack[size - 1 - depth] : nullptr;
  }

  [[nodiscard]] bool agree(const Group& one, const Group& other, std::size_t depth) const {
    const Frame* left = frame_at(one, depth);
    const Frame* right = frame_at(other, depth);
    return left && right && left->function == right->function && place_of(*left) == place_of(*right);
  }

  void branch(const std::vector<const Group*>& groups, std::size_t depth) {
    std::vector<std::size_t> processes;
    for (const Group* group : groups)
      processes.insert(processes.end(), group->processes.begin(), group->processes.end());
    const bool leaf = groups.size() == 1;
    const std::string_view state = to_string(diagnosis_.first_of(*groups[0]).state);
    html += fmt::format(
        R"(<details class="branch {}"{}><summary>{}</summary>)", leaf ? state : "",
        !leaf || groups[0] - diagnosis_.groups.data() < 4 ? " open" : "",
        html_escaped(leaf ? heading_of(*groups[0], diagnosis_) : capitalised(who(diagnosis_, processes))));
    const auto is_shared = [&](const Group* group) { return agree(*groups[0], *group, depth); };
    for (; std::ranges::all_of(groups, is_shared); ++depth) {
      const Frame& frame = *frame_at(*groups[0], depth);
      html += fmt::format(
          R"(<div class="frame {}"><b>{}</b> <span>{}</span></div>)", to_string(layer_of(frame)),
          html_escaped(frame.function.empty() ? "??" : frame.function), html_escaped(location_of(frame)));
    }
    if (!leaf) branches(groups, depth);
    if (leaf && depth == 0) html += R"(<div class="frame"><span>No stack is known</span></div>)";
    html += "</details>\n";
  }

  const Diagnosis& diagnosis_;
};

std::pair<const Process*, const Buffer*> first_blamed(const Diagnosis& diagnosis) {
  for (const Group& group : diagnosis.groups) {
    for (const std::size_t index : group.processes) {
      const Process& process = diagnosis.job.processes[index];
      if (const Buffer* buffer = blamed_buffer(process)) return {&process, buffer};
    }
  }
  return {};
}

// Without an allocation of the driver's, the mapping that the buffer starts in.
std::optional<Span> home_of(const Buffer& buffer, const Process& process) {
  if (buffer.place.allocation) return buffer.place.allocation->span;
  if (!process.memory || !buffer.span) return std::nullopt;
  for (const Mapping& mapping : process.memory->mappings) {
    if (mapping.span.holds(buffer.span->begin)) return mapping.span;
  }
  return std::nullopt;
}

}  // namespace

std::string html_escaped(std::string_view text) {
  std::string escaped;
  for (const char letter : printable(text)) {
    const bool special = std::string_view("&<>\"'").find(letter) != std::string_view::npos;
    escaped += special ? fmt::format("&#{};", int{letter}) : std::string(1, letter);
  }
  return escaped;
}

std::string stack_tree(const Diagnosis& diagnosis) {
  std::vector<const Group*> groups;
  for (const Group& group : std::span(diagnosis.groups).first(std::min(diagnosis.groups.size(), kMostGroups)))
    groups.push_back(&group);
  StackTree tree(diagnosis);
  tree.branches(groups, 0);
  if (groups.size() < diagnosis.groups.size())
    tree.html +=
        fmt::format("<p>{} more groups are in the JSON.</p>", diagnosis.groups.size() - groups.size());
  return tree.html;
}

std::string rank_map(const Diagnosis& diagnosis) {
  const std::vector<Process>& processes = diagnosis.job.processes;
  if (processes.size() < 2) return "";
  std::vector<std::size_t> order(processes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {},
                           [&](std::size_t index) { return processes[index].id.rank.value_or(INT32_MAX); });
  const bool dense = processes.size() > 256;
  std::vector<std::string> hosts;
  std::map<std::string, std::string> cells;
  std::map<State, int> counts;
  for (const std::size_t index : order) {
    const Process& process = processes[index];
    ++counts[process.state];
    if (!cells.contains(process.id.host)) hosts.push_back(process.id.host);
    cells[process.id.host] += fmt::format(
        R"(<i class="{}" title="{}: {}">{}</i>)", to_string(process.state),
        html_escaped(who(diagnosis, {index}) + (dense && process.id.rank ? " on " + process.id.host : "")),
        html_escaped(how_it_ended(process)),
        dense             ? ""
        : process.id.rank ? std::to_string(*process.id.rank)
                          : "?");
  }
  std::string html = R"(<p class="legend">)";
  for (const auto& [state, count] : counts)
    html += fmt::format(R"(<span><i class="{0}"></i>{1} {0}</span>)", to_string(state), count);
  html += fmt::format(R"(</p><div class="map{}">)", dense ? " dense" : "");
  for (const std::string& host : hosts) {
    html += fmt::format("<div><span>{}</span>{}</div>\n", html_escaped(host.empty() ? "unknown node" : host),
                        cells[host]);
  }
  return html + "</div>";
}

std::string buffer_picture(const Diagnosis& diagnosis) {
  const auto [process, buffer] = first_blamed(diagnosis);
  if (!buffer || !buffer->span) return "";
  const Span message = *buffer->span;
  const std::optional<Span> home = home_of(*buffer, *process);
  const Span whole = {std::min(message.begin, home.value_or(message).begin),
                      std::max(message.end, home.value_or(message).end)};
  const auto percent = [&](std::uint64_t bytes) {
    return 100 * static_cast<double>(bytes) / static_cast<double>(whole.size());
  };
  const auto bar = [&](std::string_view type, Span span) {
    return fmt::format(R"(<i class="{}" style="left:{:.2f}%;width:{:.2f}%"></i>)", type,
                       percent(span.begin - whole.begin), percent(span.size()));
  };
  std::string html = R"(<div class="picture">)";
  const auto row = [&](std::string_view label, const std::string& bars, const std::string& caption) {
    html += fmt::format(R"(<b>{}</b><div><div class="track">{}</div>{}</div>)", label, bars,
                        html_escaped(caption));
  };
  row(buffer->place.allocation ? "Allocation" : "Mapping",
      home ? bar(buffer->place.freed ? "freed" : "home", *home) : "", capitalised(place_text(buffer->place)));
  const bool overruns =
      home && buffer->overrun == true && home->end < message.end && message.begin < home->end;
  row("Message", bar("message", message) + (overruns ? bar("beyond", {home->end, message.end}) : ""),
      fmt::format("{} at {} in {}: {} from {:#x}{}", buffer->call, site_text(buffer->site),
                  process_text(*process), size_text(message.size()), message.begin,
                  overruns ? ", the last " + size_text(message.end - home->end) + " past the end" : ""));
  if (const auto fault = process->fault_address; fault && message.holds(*fault)) {
    row("Fault", bar("beyond", {*fault, *fault}),
        fmt::format("{:#x}, {}", *fault,
                    *fault == message.begin ? "the message's first byte"
                                            : size_text(*fault - message.begin) + " into the message"));
  }
  return html + fmt::format(R"(<b></b><div class="axis"><span>{:#x}</span><span>{:#x}</span></div></div>)",
                            whole.begin, whole.end);
}

}  // namespace inquest
