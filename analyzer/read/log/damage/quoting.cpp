#include "analyzer/read/log/damage/quoting.h"

#include <algorithm>

#include "analyzer/read/log/match.h"

namespace inquest::logs {
namespace {

constexpr std::size_t kNone = std::string_view::npos;

// Where the next quotation marks start. In C++ names "> >" closes two templates.
std::size_t next_marks(std::string_view text, std::size_t from) {
  for (std::size_t at = text.find(" >", from); at != kNone; at = text.find(" >", at + 1)) {
    const std::string_view rest = text.substr(at + 2);
    const bool closes_template = at > 0 && text[at - 1] == '>' && has<R"(^( >)*(,|::|[(&*)]))">(rest);
    if (!closes_template && !rest.starts_with('=')) return at;
  }
  return kNone;
}

// Marks come about once in the width of a mail. Comparisons, arrows and templates are not so regular.
bool has_lost_its_breaks(std::string_view line) {
  if (line.size() < 84 || !contains(line, " >")) return false;
  std::size_t marks = 0;
  std::size_t templates = 0;
  for (std::size_t at = line.find(" >"); at != kNone; at = line.find(" >", at + 1)) {
    if (at > 0) ++(line[at - 1] == '>' || line[at - 1] == '*' ? templates : marks);
  }
  const bool starts_quoted = line.starts_with('>') || contains(line, ": > ");
  if (starts_quoted && marks > templates && line.size() > marks * 40 && line.size() < marks * 90 + 40)
    return true;
  return marks >= 5 && marks * 4 > templates && line.size() > marks * 30;
}

Quoted without_marks(std::string_view text) {
  Quoted quoted{text};
  for (;;) {
    const std::size_t mark = quoted.text.find_first_not_of(' ');
    if (mark == kNone || (mark > 2 && quoted.depth > 0)) break;
    if (quoted.text[mark] != '>' || quoted.text.substr(mark + 1).starts_with("::")) break;
    quoted.text.remove_prefix(mark + 1);
    ++quoted.depth;
  }
  if (quoted.depth > 0 && quoted.text.starts_with(' ')) quoted.text.remove_prefix(1);
  return quoted;
}

}  // namespace

std::vector<Quoted> unquote(std::string_view line) {
  if (!has_lost_its_breaks(line)) return {without_marks(line)};
  std::vector<Quoted> lines;
  while (!line.empty()) {
    Quoted quoted = without_marks(line);
    // The marks of empty lines have run into these, so they do not tell the depth.
    quoted.depth = std::min(quoted.depth, 1);
    quoted.recovered = true;
    const std::size_t end = next_marks(quoted.text, 0);
    line = end == kNone ? "" : quoted.text.substr(end + 1);
    quoted.text = quoted.text.substr(0, end);
    lines.push_back(quoted);
  }
  return lines;
}

}  // namespace inquest::logs
