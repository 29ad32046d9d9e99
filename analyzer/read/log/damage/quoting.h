#pragma once

#include <string_view>
#include <vector>

namespace inquest::logs {

// A line of a mail, without its quotation marks.
struct Quoted {
  std::string_view text;
  int depth = 0;
  bool recovered = false;  // from a longer line, so that its depth and width are only guesses
};

// One line; or, where an archive has joined the lines of a mail and only their marks are left, all of them.
std::vector<Quoted> unquote(std::string_view line);

}  // namespace inquest::logs
