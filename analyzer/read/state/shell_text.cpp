#include "analyzer/read/state/shell_text.h"

#include <re2/re2.h>

#include <array>

namespace inquest::state {

ShellText split_shell_text(std::string_view text) {
  // Mail programs and forums turn quotes into typographic ones.
  static const LazyRE2 piece = {
      R"re((?:'([^']*)'|‘([^’]*)’)|(?:"((?:[^"\\]|\\.)*)"|“([^”]*)”)|\\(.)|([^\s'"‘’“”\\|&;<>`()]+))re"};
  static const LazyRE2 gap = {R"(\s+)"};
  static const LazyRE2 end = {R"(^(#|\d>))"};
  ShellText found;
  bool expands = false;
  re2::StringPiece rest(text);
  RE2::Consume(&rest, *gap);
  while (!RE2::PartialMatch(rest, *end)) {
    const std::size_t before = rest.size();
    std::string word;
    std::array<std::string, 6> parts;
    auto& [single, curly_single, twin, curly_twin, escaped, bare] = parts;
    while (RE2::Consume(&rest, *piece, &single, &curly_single, &twin, &curly_twin, &escaped, &bare)) {
      RE2::GlobalReplace(&twin, R"(\\(["\\]))", R"(\1)");
      expands |= (twin + curly_twin).find('$') != std::string::npos ||
                 bare.find_first_of("$*") != std::string::npos || bare.starts_with('~');
      for (const std::string& part : parts) word += part;
    }
    if (rest.size() < before) found.words.push_back(word);
    if (!expands) found.fixed = found.words.size();
    if (!RE2::Consume(&rest, *gap)) break;
  }
  return found;
}

bool is_advice(std::string_view text) {
  static const LazyRE2 earlier_sentences = {R"(^.*[a-z)]{2}[.!?]\s+)"};
  static const LazyRE2 advice = {
      R"((?i)\b(try|you|your|should|could|might|may|would|suggest\w*|recommend\w*|please|instead|consider|example|)"
      R"(e\.g|usage|workaround|perhaps|maybe|what about|how about)\b|^\W*(use|run|rerun|set|add|launch|then)\b)"};
  static const LazyRE2 own_deed = {
      R"((?i)\b(I|we)('ve|'m| have| am| also| then| just)* (tried|trying|try|ran|used|get|got)\b)"};
  std::string sentence(text);
  RE2::Replace(&sentence, *earlier_sentences, "");
  return RE2::PartialMatch(sentence, *advice) && !RE2::PartialMatch(sentence, *own_deed);
}

bool follows_advice(const Line& line) {
  static const LazyRE2 leads_up = {R"([A-Za-z]+ .*[a-z:?,]$|[A-Za-z.]+[:,]$)"};
  return RE2::PartialMatch(line.previous, *leads_up) && is_advice(line.previous);
}

bool announces_expected_output(std::string_view line) {
  static const LazyRE2 expected = {
      R"((?i)\b((should|must|will|would|ought to) (then |now )?(return|print|show|give|say|see|read|output|contain|)"
      R"(report|look|get)|expect(ed)?( to see| output)?)\b[^.]{0,40}:$)"};
  return line.ends_with(':') && RE2::PartialMatch(line, *expected);
}

}  // namespace inquest::state
