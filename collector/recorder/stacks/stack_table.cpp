#include "collector/recorder/stacks/stack_table.h"

#include <algorithm>
#include <cstdlib>
#include <sstream>

namespace inquest::recorder {
namespace {

store::MaybeText unless_empty(const std::string& text) {
  return text.empty() ? store::MaybeText() : text;
}

// Each line reads:  File "halo.py", line 12 in exchange
Stack python_stack(const std::string& trace) {
  constexpr std::string_view kFile = "  File \"";
  constexpr std::string_view kLine = "\", line ";
  constexpr std::string_view kIn = " in ";
  std::istringstream lines(trace);
  Stack stack;
  for (std::string line; std::getline(lines, line);) {
    const std::size_t file_end = line.rfind(kLine);
    const std::size_t line_end = line.find(kIn, file_end);
    if (!line.starts_with(kFile) || line_end == std::string::npos) continue;
    stack.push_back({.function = line.substr(line_end + kIn.size()),
                     .file = line.substr(kFile.size(), file_end - kFile.size()),
                     .line = static_cast<int>(std::strtol(&line[file_end + kLine.size()], nullptr, 10))});
  }
  return stack;
}

store::Frame row_of(const Frame& frame, store::Integer stack, store::Integer depth) {
  return {.stack = stack,
          .depth = depth,
          .function = unless_empty(frame.function),
          .file = unless_empty(frame.file),
          .line = frame.line > 0 ? frame.line : store::MaybeInteger(),
          .inlined = frame.inlined ? 1 : 0};
}

}  // namespace

store::MaybeInteger StackTable::add(const AddressSpace& space, std::span<const CodeAddress> frames) {
  std::vector<Key> keys;
  for (const CodeAddress& frame : frames) {
    const auto [module, offset] = space.place_of(frame.address);
    if (!module || !module->is_agent()) keys.emplace_back(module, offset, frame.is_return);
  }
  if (keys.empty()) return std::nullopt;
  store::Integer& number = native_[keys];
  return number != 0 ? number : number = ++count_;
}

store::MaybeInteger StackTable::add_returns(const AddressSpace& space,
                                            std::span<const Word> return_addresses) {
  std::vector<CodeAddress> frames;
  for (const Word address : return_addresses) {
    if (address != 0) frames.push_back({address});
  }
  return add(space, frames);
}

store::MaybeInteger StackTable::add_python(const std::string& trace) {
  return add_named(python_stack(trace));
}

store::MaybeInteger StackTable::add_named(const Stack& stack) {
  if (stack.empty()) return std::nullopt;
  const auto known = std::ranges::find(named_, stack, &decltype(named_)::value_type::first);
  return known != named_.end() ? known->second : named_.emplace_back(stack, ++count_).second;
}

std::vector<store::Frame> StackTable::rows(bool with_names) {
  static const Stack nameless(1);
  std::vector<store::Frame> rows;
  for (const auto& [keys, number] : native_) {
    store::Integer depth = 0;
    for (const Key& key : keys) {
      const auto [module, offset, is_return] = key;
      Stack& named = names_[key];
      if (Symbolizer* symbolizer = with_names && module && named.empty() ? module->symbolizer() : nullptr) {
        named = symbolizer->frames_at(offset, is_return);
      }
      for (const Frame& frame : named.empty() ? nameless : named) {
        store::Frame& row = rows.emplace_back(row_of(frame, number, depth++));
        if (module) row.module = module->id();
        row.offset = offset;
      }
    }
  }
  for (const auto& [stack, number] : named_) {
    for (store::Integer depth = 0; const Frame& frame : stack) rows.push_back(row_of(frame, number, depth++));
  }
  return rows;
}

}  // namespace inquest::recorder
