#include "analyzer/read/log/prose.h"

#include "analyzer/read/log/match.h"

namespace inquest::logs {
namespace {

constexpr int kLongestExample = 6;

// What might be seen, as opposed to what was.
bool is_supposing(std::string_view text) {
  // Open MPI's help texts say this of themselves.
  if (contains(text, "you see this error,")) return false;
  return has<
      R"((?i)\b(?:(?:if|when|whenever|unless|should|do|did|whether) (?:you|they|one) )"
      R"((?:ever |also |still |then |do )?(?:see|get|hit|find|observe|notice|run into)\b|)"
      R"((?:you|one) ?(?:would|'d|might|may|should|will|'ll) (?:\w+ )?(?:see|get|have seen)\b|)"
      R"((?:should|would) (?:return|print|show|say|look like|fail with|report)\b|)"
      R"((?:look|check|grep|search|watch) (?:\w+ ){0,4}for (?:an? |any )?(?:lines?|messages?|errors?|something) (?:like|such as)|)"
      R"((?:i|we) (?:do not|don't|did not|didn't|never|no longer) (?:see|get)\b))">(text);
}

// A person names the error that they explain. A help text says "this".
bool explains_an_error(std::string_view text) {
  if (!contains(text, " means")) return false;
  const auto subject =
      match<R"((\S+) (?:usually|typically|probably|often|normally|just|simply) means\b)">(text);
  return subject && !has<"(?i)^(this|that|which|it|error)$">(subject[1]);
}

bool starts_as_output(std::string_view text) {
  return has<
      R"(^\W*(?:[\w.:]*(?:Error|Exception|Warning)\b[^ ]*:|(?:\w+ )?(?:ERROR|FATAL|WARNING|WARN|error:|Error:)|)"
      R"([a-z][\w./-]*(?:\(\))?: |Fatal error|Subject: Job \d+|Abort|Assertion|terminate called)|^\s*(?:\*\*\* |=|#\d|\[|/|File "))">(
      text);
}

// The end of the sentence that starts at an offset. A colon ends one only where a person introduces output.
std::size_t sentence_end(std::string_view text, std::size_t begin, bool in_prose) {
  for (std::size_t at = begin; (at = text.find_first_of(".?!:", at)) != std::string_view::npos; ++at) {
    if (at + 1 < text.size() && text[at + 1] != ' ') continue;
    if (text[at] != ':') return at + 1;
    const std::string_view before = text.substr(begin, std::min<std::size_t>(at - begin, 400));
    const bool in_quotes =
        std::ranges::count(before, '"') % 2 == 1 || std::ranges::count(before, '`') % 2 == 1;
    if (!in_quotes && (in_prose || sounds_personal(before)) &&
        has<R"((?i)\b(following( \w+){0,2}|(this|these|the|an?|same) (errors?|messages?|output|log)|this|gets?|got|)"
            R"(see|says?|with|shows?|prints?|gives?( me)?|below|follows|is|trace) ?$)">(before))
      return at + 1;
  }
  return text.size();
}

}  // namespace

bool sounds_personal(std::string_view text) {
  return has<R"((?:^|[ (])(?:I(?:'(?:m|ve|d|ll)\b| (?:[a-z]+ed|am (?:[a-z]+ing|not|new|unable|sure)|have|had|get|got|see|saw|think|was|do|did|don't|didn't|use|run|ran|try|)"
             R"(also|would|will|can|guess|suspect|believe|know|keep|just|still|found|need|want|built|set|hit|assume|hope|recommend|suggest|never|once)\b)|)"
             R"((?:[Mm]y|[Oo]ur) (?:own |\w+ )?(?:code|job|program|app|application|cluster|case|guess|run|script|side|machine|colleague|experience)s?\b|)"
             R"([Ww]e(?:'re|'ve| are| have| also)? (?:get|getting|see|seeing|saw|seen|tried|think|suspect|hit|ran into|used to)\b|)"
             R"((?:Can|Could|Would|can|could) (?:you|someone|anyone|anybody) |[Hh]ave you (?:tried|seen|checked)|)"
             R"([Aa]ny (?:ideas?|help|suggestions?|hints?|advice)\b|(?:Does|Has|has) anyone|[Ll]et (?:me|us) know|)"
             R"([Ii]n my |[Ff]or me\b))"
             R"(|^Hello(?:[,!]|(?: all| everyone| there| [A-Z][a-z]+),)? *$|^(?:Hi|Hey|Dear|Thanks|Thank you|Cheers|Regards|Best regards)\b|^(?:From|To|Cc|Sent|Subject): |\bwrote: ?$)"
             R"(|^(?:The|That|This|An?) (?:\w+ ){0,2}["`].*["`] (?:\w+ )?(?:error|message|warning|means|indicates))">(
             text) ||
         is_supposing(text) || explains_an_error(text);
}

std::vector<ProseFinder::Passage> ProseFinder::divide_sentences(std::string_view text) {
  std::vector<Passage> passages;
  const bool output_first = starts_as_output(text);
  bool is_prose = !output_first;
  for (std::size_t begin = 0; begin < text.size();) {
    const std::size_t end = sentence_end(text, begin, is_prose);
    const std::string_view sentence = trimmed(text.substr(begin, end - begin));
    if (begin > 0 || !output_first) is_prose |= sounds_personal(sentence);
    if (passages.empty() || passages.back().is_prose != is_prose) passages.push_back({begin, end, is_prose});
    passages.back().end = end;

    const bool supposing = is_prose && is_supposing(sentence);
    const bool leads_on = !sentence.ends_with('.') && !sentence.ends_with('?') && !sentence.ends_with('!');
    const bool quotes_next = sentence.ends_with(" \"") || sentence.ends_with(" `");
    const bool introduces =
        sentence.ends_with(':') || quotes_next || has<R"(\b(see|get|like|as|says?|with)$)">(sentence);
    example_lines_ = is_prose && leads_on && (quotes_next || (supposing && introduces)) ? kLongestExample : 0;
    after_prose_ = is_prose && !sentence.ends_with(':');
    if (is_prose && !supposing && sentence.ends_with(':')) is_prose = false;
    begin = end;
  }
  example_started_ = false;
  return passages;
}

std::vector<ProseFinder::Passage> ProseFinder::divide(const Line& line) {
  const std::string_view text = line.text;
  if (text.empty()) {
    after_prose_ = false;
    if (example_started_) example_lines_ = 0;
    return {};
  }
  const bool personal = !line.labelled && sounds_personal(text);
  if (in_example() && !personal) {
    --example_lines_;
    example_started_ = true;
    return {{0, text.size(), true}};
  }
  // A plain sentence right after a person's is theirs too.
  const bool follows =
      after_prose_ && !line.labelled && !starts_as_output(text) &&
      has<R"(^(?:The|That|This|It|If|In|But|And|So|Then|Also|Otherwise|You|Your) .*[.?:]$)">(text);
  if (personal || follows) return divide_sentences(text);
  after_prose_ = false;
  return {{0, text.size(), false}};
}

}  // namespace inquest::logs
