#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace inquest {

// Where in the input something was read.
struct Origin {
  std::optional<std::uint32_t> source;  // index into Case::sources
  std::uint64_t line = 0;               // counted from 1 in the file as it was given; 0 in a record
};

// Something that was seen, in words that can be shown.
struct Evidence {
  std::string text;  // may have several lines
  Origin origin;
  std::string label = {};  // what it is about, such as a source line; by default its origin is shown
};

}  // namespace inquest
