#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/case/case.h"

namespace inquest::logs {

// Where a line of the file was joined to the one before it.
struct Seam {
  std::size_t offset = 0;
  std::uint64_t line = 0;
};

// One line as its writer printed it.
struct Line {
  std::string text;  // without quoting and labels; from the dialects on, with single spaces
  Origin origin;
  std::vector<Seam> seams;
  ProcessId writer;                 // as far as labels tell
  std::optional<std::int64_t> tid;  // from UCX's label
  bool labelled = false;            // it had a label or a time stamp, so no person wrote it
  bool bracketed = false;           // the rank was written "[3]", as frame numbers and Julia's pids are too

  // The same line with a part of the text, and the origin of that part.
  [[nodiscard]] Line part(std::size_t begin, std::size_t end = std::string::npos) const;
  // Trims the text and makes each run of white space one space.
  void squeeze();
  // Adds a later line of the file.
  void append(std::string_view separator, std::string_view more, std::uint64_t line);
};

// Nothing but dashes, in ASCII or as a web page sets them.
bool is_rule(std::string_view text);

}  // namespace inquest::logs
