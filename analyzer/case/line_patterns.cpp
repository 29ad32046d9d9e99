#include "analyzer/case/line_patterns.h"

#include <algorithm>
#include <optional>
#include <stdexcept>

#include "analyzer/case/pattern_outline.h"

namespace inquest {
namespace {

// A literal's tag is its pattern's ID, and then a bit for each of the pattern's two demands that it meets.
constexpr LiteralSet::Tag kFirst = 1;
constexpr LiteralSet::Tag kSecond = 2;
constexpr LiteralSet::Tag kBoth = kFirst | kSecond;

// A solver's "residual error 1e-5" has none of these.
constexpr std::string_view kFailure =
    R"((?i)(^|[^a-z] |[^a-z ]|(cuda|hip|gpu|mpi|ucx) )error\b|error( ?[:!(\]]| in | while )|exception\b|)"
    R"(fail(ed|ure|s|\.)|fatal|abort|cannot|can't|could( not|n't)|unable to|what\(\)|invalid|illegal|unsupported|)"
    R"(denied|refused|not (support|found|available|permitted|allowed|compatible)|timed out|exceed(s|ed)|)"
    R"(mismatch|insufficient)";

bool tells_of_failure(std::string_view message) {
  static const RE2 failure(kFailure);
  // A frame reports nothing, though its function may be called Error or abort.
  static const RE2 frame(R"(^((frame )?#\d+:? |\[ ?\d+\] /))");
  return RE2::PartialMatch(message, failure) && !RE2::PartialMatch(message, frame);
}

// "max CUDA error = 2.4e-07" compares two results, and its 2 is no code. Gives the message with another word
// for each such "error"; nothing if there is none. An address, a version and a size are no measurements.
std::optional<std::string> without_measurements(std::string_view message) {
  static const RE2 measured(
      R"((?i)(fatal)?\]? (error)[ :=(]+[-+]?(?:\d*\.\d+(?:[ed][-+]?\d+)?|\d+e[-+]\d+)(\.\d| ?[KMGT]i?B\b)?)",
      RE2::Latin1);
  std::optional<std::string> reworded;
  re2::StringPiece rest(message.data(), message.size());
  for (re2::StringPiece fatal, word, more; RE2::FindAndConsume(&rest, measured, &fatal, &word, &more);) {
    if (!fatal.empty() || !more.empty()) continue;
    if (!reworded) reworded.emplace(message);
    reworded->replace(word.data() - message.data(), word.size(), "delta");
  }
  return reworded;
}

}  // namespace

const RE2& LinePatterns::Pattern::compile() {
  std::call_once(compiled, [this] {
    RE2::Options options(RE2::Quiet);
    options.set_case_sensitive(kind == Kind::plain);
    regex = std::make_unique<RE2>(text, options);
  });
  return *regex;
}

LinePatterns::Id LinePatterns::add(const std::string& pattern, Kind kind) {
  auto& ids = ids_.at(static_cast<std::size_t>(kind));
  if (const auto known = ids.find(pattern); known != ids.end()) return known->second;
  auto added = std::make_unique<Pattern>();
  added->text = pattern;
  added->kind = kind;
  PatternOutline outline = outline_of(pattern);
  if (!outline.surely_valid && !added->compile().ok()) throw std::invalid_argument(added->regex->error());
  const auto id = static_cast<Id>(patterns_.size());
  patterns_.push_back(std::move(added));
  for (const std::string& literal : outline.literals)
    literals_.add(literal, id << 2 | (outline.also.empty() ? kBoth : kFirst));
  for (const std::string& literal : outline.also) literals_.add(literal, id << 2 | kSecond);
  patterns_.back()->literals = std::move(outline.literals);
  return ids[patterns_.back()->text] = id;
}

const RE2& LinePatterns::regex(Id id) const {
  return patterns_.at(id)->compile();
}

const std::vector<std::string>& LinePatterns::literals(Id id) const {
  // A healthy log may name a topic on every line.
  static const PatternOutline failure = outline_of(kFailure);
  return kind(id) == Kind::topic ? failure.literals : patterns_.at(id)->literals;
}

std::vector<LinePatterns::Id> LinePatterns::matches(std::string_view message) const {
  const std::vector<LiteralSet::Tag> tags = literals_.find(message);
  std::vector<Id> found;
  for (auto tag = tags.begin(); tag != tags.end();) {
    const Id id = *tag >> 2;
    LiteralSet::Tag met = 0;
    for (; tag != tags.end() && *tag >> 2 == id; ++tag) met |= *tag & kBoth;
    if (met != kBoth || (kind(id) == Kind::topic && !tells_of_failure(message))) continue;
    if (RE2::PartialMatch(message, regex(id))) found.push_back(id);
  }
  if (const auto reworded = found.empty() ? std::nullopt : without_measurements(message))
    return matches(*reworded);
  return found;
}

}  // namespace inquest
