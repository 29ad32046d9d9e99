#include "analyzer/case/line_patterns.h"

#include <stdexcept>

namespace inquest {

LinePatterns::Id LinePatterns::add(const std::string& pattern) {
  if (const auto known = ids_.find(pattern); known != ids_.end()) return known->second;
  auto regex = std::make_unique<RE2>(pattern, RE2::Quiet);
  if (!regex->ok()) throw std::invalid_argument(regex->error());
  regexes_.push_back(std::move(regex));
  return ids_[pattern] = static_cast<Id>(regexes_.size() - 1);
}

std::vector<LinePatterns::Id> LinePatterns::matches(std::string_view message) const {
  std::vector<Id> found;
  for (Id id = 0; id < regexes_.size(); ++id) {
    if (RE2::PartialMatch(message, *regexes_[id])) found.push_back(id);
  }
  return found;
}

}  // namespace inquest
