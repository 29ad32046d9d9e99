#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace inquest {

// A place as backtrace_symbols gives it where it knows a name: "exchange+0x9".
struct SymbolOffset {
  std::string symbol;  // not demangled
  std::uint64_t bytes = 0;

  bool operator==(const SymbolOffset&) const = default;
};

// One level of a call stack. What is not known is empty, or zero for the line.
struct Frame {
  std::string function;  // demangled
  std::string file;
  int line = 0;
  std::string module;                     // path of the executable or library
  std::optional<std::uint64_t> offset;    // address within the module, as addr2line takes it
  std::string build_id;                   // in hex
  bool inlined = false;                   // into the next frame
  std::optional<SymbolOffset> in_symbol;  // only from a log, in place of `offset`

  bool operator==(const Frame&) const = default;
};

// Innermost frame first.
using Stack = std::vector<Frame>;

// Null if it is not known.
using SharedStack = std::shared_ptr<const Stack>;

}  // namespace inquest
