#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace inquest {

// What can be told of an RE2 pattern without compiling it. RE2's own FilteredRE2 has to compile every
// pattern, which takes longer than reading a ticket.
struct PatternOutline {
  // Every match contains one of these, apart from ASCII case. One is empty if nothing is certain.
  std::vector<std::string> literals;
  // The pattern keeps to a subset of the syntax in which it is known to be valid.
  bool surely_valid = true;
  // If any, every match contains one of these too.
  std::vector<std::string> also = {};
};

PatternOutline outline_of(std::string_view pattern);

}  // namespace inquest
