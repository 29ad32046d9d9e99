#include "collector/store/merger.h"

#include <utility>

#include "collector/store/record_file.h"

namespace inquest::store {
namespace {

// A reference to nothing stays one: no row has the number 0.
void follow(const std::unordered_map<Integer, Integer>& numbers, Integer& reference) {
  const auto found = numbers.find(reference);
  reference = found == numbers.end() ? 0 : found->second;
}

void follow(const std::unordered_map<Integer, Integer>& numbers, MaybeInteger& reference) {
  if (reference) follow(numbers, *reference);
  if (reference == 0) reference.reset();
}

template <typename Row>
std::unordered_map<Integer, Integer> renumber(std::vector<Row>& rows, const std::vector<Row>& before) {
  std::unordered_map<Integer, Integer> numbers;
  Integer last = std::ssize(before);
  for (Row& row : rows) {
    numbers[row.id] = ++last;
    row.id = last;
  }
  return numbers;
}

template <typename Row>
std::unordered_map<Integer, Integer> share(std::vector<Row>& rows, DistinctRows<Row>& distinct) {
  std::unordered_map<Integer, Integer> numbers;
  for (Row& row : std::exchange(rows, {})) {
    Integer& number = numbers[row.id];
    number = distinct.add(std::move(row));
  }
  return numbers;
}

}  // namespace

Merger::Renumbering Merger::take_stacks(Record& record) {
  const Renumbering modules = share(record.modules, modules_);
  std::map<Integer, std::vector<Frame>> stacks;
  for (Frame& frame : std::exchange(record.frames, {})) {
    follow(modules, frame.module);
    stacks[frame.stack].push_back(std::move(frame));
  }
  Renumbering numbers;
  for (auto& [number, frames] : stacks) {
    std::vector<FrameKey> key;
    for (const Frame& row : frames)
      key.emplace_back(row.module, row.offset, row.function, row.file, row.line, row.inlined);
    const auto [known, added] = stacks_.try_emplace(std::move(key), std::ssize(stacks_) + 1);
    numbers[number] = known->second;
    if (!added) continue;
    for (Frame& frame : frames) merged_.frames.emplace_back(std::move(frame)).stack = known->second;
  }
  return numbers;
}

void Merger::add(Record record) {
  const Renumbering stacks = take_stacks(record);
  const Renumbering nodes = renumber(record.nodes, merged_.nodes);
  const Renumbering processes = renumber(record.processes, merged_.processes);
  const Renumbering calls = renumber(record.calls, merged_.calls);
  const Renumbering programs = share(record.programs, shared_.programs);
  const Renumbering variables = share(record.variables, shared_.variables);
  const Renumbering regions = share(record.regions, shared_.regions);
  for (Process& process : record.processes) {
    follow(programs, process.program);
    for (Integer& variable : process.variables) follow(variables, variable);
  }
  for (MemoryMap& map : record.memory_maps) {
    for (Integer& region : map.regions) follow(regions, region);
  }
  // A column's name says what it refers to.
  const auto relink = [&](auto& rows) {
    for (auto& row : rows) {
      if constexpr (requires { row.node; }) follow(nodes, row.node);
      if constexpr (requires { row.process; }) follow(processes, row.process);
      if constexpr (requires { row.site; }) follow(stacks, row.site);
    }
  };
  std::apply([&](auto&... rows) { (relink(rows), ...); }, Record::tables(record));
  for (Buffer& buffer : record.buffers) follow(calls, buffer.call);
  for (Allocation& allocation : record.allocations) follow(stacks, allocation.freed_site);
  for (Thread& thread : record.threads) {
    follow(stacks, thread.stack);
    follow(stacks, thread.python_stack);
  }
  append(record, merged_);
}

Record Merger::take() {
  shared_.copy_to(merged_);
  merged_.modules = modules_.rows();
  return std::move(merged_);
}

}  // namespace inquest::store
