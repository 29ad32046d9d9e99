#include "collector/recorder/stacks/stack_table.h"

#include <cstdlib>
#include <sstream>

namespace inquest::recorder {
namespace {

store::MaybeText unless_empty(const std::string& text) {
  return text.empty() ? store::MaybeText() : text;
}

// Each line reads:  File "halo.py", line 12 in exchange
void add_python_rows(const std::string& trace, store::Integer number, std::vector<store::Frame>& rows) {
  constexpr std::string_view kFile = "  File \"";
  constexpr std::string_view kLine = "\", line ";
  constexpr std::string_view kIn = " in ";
  std::istringstream lines(trace);
  store::Integer depth = 0;
  for (std::string line; std::getline(lines, line);) {
    const std::size_t file_end = line.rfind(kLine);
    const std::size_t line_end = line.find(kIn, file_end);
    if (!line.starts_with(kFile) || line_end == std::string::npos) continue;
    rows.push_back({.stack = number,
                    .depth = depth++,
                    .function = line.substr(line_end + kIn.size()),
                    .file = line.substr(kFile.size(), file_end - kFile.size()),
                    .line = std::strtol(&line[file_end + kLine.size()], nullptr, 10)});
  }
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
  store::Integer& number = python_[trace];
  return number != 0 ? number : number = ++count_;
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
        rows.push_back({.stack = number,
                        .depth = depth++,
                        .module = module ? module->id() : store::MaybeInteger(),
                        .offset = offset,
                        .function = unless_empty(frame.function),
                        .file = unless_empty(frame.file),
                        .line = frame.line > 0 ? frame.line : store::MaybeInteger(),
                        .inlined = frame.inlined ? 1 : 0});
      }
    }
  }
  for (const auto& [trace, number] : python_) add_python_rows(trace, number, rows);
  return rows;
}

}  // namespace inquest::recorder
