#pragma once

#include <optional>
#include <string_view>

#include "analyzer/read/log/match.h"
#include "analyzer/read/log/reports.h"

namespace inquest::logs {

// From "11", "SIGSEGV" or "Segmentation fault" at the start of a text.
std::optional<int> signal_in(std::string_view text);

// Reads a line that says how a process ended. The pattern's named groups tell what it says: host, pid and
// rank; signal or status; and address. With none of the first three it is about the line's writer. Returns
// null if the pattern does not match.
Report* read_ending(const RE2& pattern, const Line& line, Reports& reports, State state = State::running);

template <PatternText Text>
Report* read_ending(const Line& line, Reports& reports, State state = State::running) {
  return read_ending(compiled<Text>(), line, reports, state);
}

}  // namespace inquest::logs
