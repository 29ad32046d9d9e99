#include "analyzer/case/line_patterns.h"

#include <stdexcept>

#include "analyzer/case/pattern_outline.h"

namespace inquest {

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
  for (const std::string& literal : outline.literals) literals_.add(literal, id);
  return ids_[patterns_.back()->text] = id;
}

const RE2& LinePatterns::regex(Id id) const {
  return patterns_.at(id)->compile();
}

std::vector<std::string> LinePatterns::literals(Id id) const {
  return outline_of(patterns_.at(id)->text).literals;
}

std::vector<LinePatterns::Id> LinePatterns::matches(std::string_view message) const {
  std::vector<Id> found = literals_.find(message);
  std::erase_if(found, [&](Id id) { return !RE2::PartialMatch(message, regex(id)); });
  return found;
}

}  // namespace inquest
