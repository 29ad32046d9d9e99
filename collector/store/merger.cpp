#include "collector/store/merger.h"

#include <utility>

#include "collector/store/record_file.h"

namespace inquest::store {
namespace {

// A reference to nothing stays one: no row has the number 0.
void follow(const std::map<Integer, Integer>& numbers, Integer& reference) {
  const auto found = numbers.find(reference);
  reference = found == numbers.end() ? 0 : found->second;
}

void follow(const std::map<Integer, Integer>& numbers, MaybeInteger& reference) {
  if (reference) follow(numbers, *reference);
  if (reference == 0) reference.reset();
}

template <typename Row>
std::map<Integer, Integer> renumber(std::vector<Row>& rows, const std::vector<Row>& before) {
  std::map<Integer, Integer> numbers;
  Integer last = std::ssize(before);
  for (Row& row : rows) {
    numbers[row.id] = ++last;
    row.id = last;
  }
  return numbers;
}

}  // namespace

Merger::Numbers Merger::take_modules(Record& record) {
  Numbers numbers;
  for (Module& module : std::exchange(record.modules, {})) {
    const auto [known, added] =
        modules_.try_emplace({module.path, module.build_id, module.problem}, std::ssize(modules_) + 1);
    numbers[std::exchange(module.id, known->second)] = known->second;
    if (added) merged_.modules.push_back(std::move(module));
  }
  return numbers;
}

Merger::Numbers Merger::take_stacks(Record& record) {
  const Numbers modules = take_modules(record);
  std::map<Integer, std::vector<Frame>> stacks;
  for (Frame& frame : std::exchange(record.frames, {})) {
    follow(modules, frame.module);
    stacks[frame.stack].push_back(std::move(frame));
  }
  Numbers numbers;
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
  const Numbers stacks = take_stacks(record);
  const Numbers nodes = renumber(record.nodes, merged_.nodes);
  const Numbers processes = renumber(record.processes, merged_.processes);
  const Numbers calls = renumber(record.calls, merged_.calls);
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

}  // namespace inquest::store
