#include "analyzer/diagnose/groups.h"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <limits>
#include <map>
#include <tuple>
#include <unordered_map>

#include "analyzer/diagnose/facts/layers.h"

namespace inquest {
namespace {

// Ranks stop at different instructions of one function, such as memcpy, so only the application's own
// frames count by line.
std::string key_of(const Stack& stack) {
  std::string key;
  for (const Frame& frame : stack) {
    const Layer layer = layer_of(frame);
    if (layer == Layer::runtime && key.empty()) continue;
    const bool exact = layer == Layer::application || frame.function.empty();
    key += fmt::format("{} {} {}\n", file_name(frame.module), frame.function, exact ? place_of(frame) : "");
  }
  return key;
}

// A process that waits in MPI is where the stack of its call site says, whatever it polled last.
std::string key_of(const Process& process, std::unordered_map<const Stack*, std::string>& stack_keys) {
  const auto [known, is_new] = stack_keys.try_emplace(process.stack.get());
  if (!is_new) return known->second;
  Stack stack = process.frames();
  if (process.state == State::waiting) {
    if (const Frame* caller = application_frame(stack); caller && caller != stack.data())
      stack.erase(stack.begin(), stack.begin() + (caller - stack.data() - 1));
  }
  return known->second = key_of(stack);
}

}  // namespace

std::vector<Group> group_processes(const Case& job) {
  std::unordered_map<const Stack*, std::string> stack_keys;
  std::map<std::tuple<int, State, std::optional<int>, std::optional<int>, std::string>, Group> by_key;
  for (std::size_t index = 0; index < job.processes.size(); ++index) {
    const Process& process = job.processes[index];
    by_key[{process.run, process.state, process.signal, process.exit_status, key_of(process, stack_keys)}]
        .processes.push_back(index);
  }

  // Only records have times. In a log the order of lines means nothing, so the key's order breaks ties.
  using Order = std::tuple<bool, bool, bool, std::int64_t, bool, State, bool>;
  std::vector<std::pair<Order, Group>> ordered;
  for (auto& [key, group] : by_key) {
    std::ranges::sort(group.processes, {}, [&](std::size_t index) {
      const ProcessId& id = job.processes[index].id;
      return std::tuple(!id.rank, id.rank, std::string_view(id.host), id.pid);
    });
    std::int64_t first_end = std::numeric_limits<std::int64_t>::max();
    bool among_first = false;
    for (const std::size_t index : group.processes) {
      const Fact* early = job.processes[index].facts.find("process.first");
      among_first |= early && std::get<bool>(early->value);
      first_end = std::min(first_end, job.processes[index].ended_after.value_or(first_end));
    }
    const Process& first = job.processes[group.processes[0]];
    // A rank that its launcher stopped never came first.
    const Order order(first.state > State::killed, first.signal == SIGTERM, !among_first, first_end,
                      first.facts.find("wait.reason") == nullptr, first.state, first.frames().empty());
    ordered.emplace_back(order, std::move(group));
  }
  std::ranges::stable_sort(ordered, {}, &std::pair<Order, Group>::first);

  std::vector<Group> groups;
  groups.reserve(ordered.size());
  for (auto& [order, group] : ordered) groups.push_back(std::move(group));
  return groups;
}

}  // namespace inquest
