#include "analyzer/case/line_patterns.h"

#include <stdexcept>

#include "analyzer/case/pattern_outline.h"

namespace inquest {
namespace {

// A literal's tag is its pattern's ID, and then a bit for each of the pattern's two demands that it meets.
constexpr LiteralSet::Tag kFirst = 1;
constexpr LiteralSet::Tag kSecond = 2;
constexpr LiteralSet::Tag kBoth = kFirst | kSecond;

}  // namespace

const RE2& LinePatterns::Pattern::compile() {
  std::call_once(compiled, [this] { regex = std::make_unique<RE2>(text, RE2::Quiet); });
  return *regex;
}

LinePatterns::Id LinePatterns::add(const std::string& pattern) {
  if (const auto known = ids_.find(pattern); known != ids_.end()) return known->second;
  auto added = std::make_unique<Pattern>();
  added->text = pattern;
  const PatternOutline outline = outline_of(pattern);
  if (!outline.surely_valid && !added->compile().ok()) throw std::invalid_argument(added->regex->error());
  const auto id = static_cast<Id>(patterns_.size());
  patterns_.push_back(std::move(added));
  for (const std::string& literal : outline.literals)
    literals_.add(literal, id << 2 | (outline.also.empty() ? kBoth : kFirst));
  for (const std::string& literal : outline.also) literals_.add(literal, id << 2 | kSecond);
  return ids_[patterns_.back()->text] = id;
}

const RE2& LinePatterns::regex(Id id) const {
  return patterns_.at(id)->compile();
}

std::vector<std::string> LinePatterns::literals(Id id) const {
  return outline_of(patterns_.at(id)->text).literals;
}

std::vector<LinePatterns::Id> LinePatterns::matches(std::string_view message) const {
  const std::vector<LiteralSet::Tag> tags = literals_.find(message);
  std::vector<Id> found;
  for (auto tag = tags.begin(); tag != tags.end();) {
    const Id id = *tag >> 2;
    LiteralSet::Tag met = 0;
    for (; tag != tags.end() && *tag >> 2 == id; ++tag) met |= *tag & kBoth;
    if (met == kBoth && RE2::PartialMatch(message, regex(id))) found.push_back(id);
  }
  return found;
}

}  // namespace inquest
