#include "analyzer/report/terminal.h"

#include <re2/re2.h>

#include <cstdio>
#include <sstream>

namespace inquest {

std::string printable(std::string_view text) {
  static const RE2 harmless(R"(([^\x00-\x09\x0b-\x1f\x7f-\x9f\x{202a}-\x{202e}\x{2066}-\x{2069}]+))");
  static const RE2 other(R"([\x{80}-\x{10ffff}]|\C)", [] {
    RE2::Options options;
    options.set_longest_match(true);
    return options;
  }());
  std::string shown;
  re2::StringPiece rest(text);
  for (re2::StringPiece run; !rest.empty();) {
    if (RE2::Consume(&rest, harmless, &run)) {
      shown.append(run.data(), run.size());
    } else {
      shown += rest[0] == '\t' ? " " : "\uFFFD";
      RE2::Consume(&rest, other);
    }
  }
  return shown;
}

std::string wrapped(std::string_view text, std::size_t indent) {
  constexpr std::size_t kWidth = 110;
  std::string lines;
  std::size_t column = indent;
  std::istringstream words{std::string(text)};
  for (std::string word; words >> word; column += word.size()) {
    if (column > indent && column + word.size() >= kWidth) {
      lines += '\n' + std::string(column = indent, ' ');
    } else if (column > indent) {
      lines += ' ';
      ++column;
    }
    lines += word;
  }
  return lines;
}

void complain(std::string_view text) {
  std::fputs(("inquest: " + printable(text) + '\n').c_str(), stderr);
}

}  // namespace inquest
