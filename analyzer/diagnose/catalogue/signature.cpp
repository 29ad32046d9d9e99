#include "analyzer/diagnose/catalogue/signature.h"

namespace inquest {

std::string_view to_string(Role role) {
  return kRoleNames.at(static_cast<std::size_t>(role));
}

std::string_view to_string(Confidence confidence) {
  return kConfidenceNames.at(static_cast<std::size_t>(confidence));
}

std::string_view to_string(Actor actor) {
  return kActorNames.at(static_cast<std::size_t>(actor));
}

int Condition::terms() const {
  return static_cast<int>(lines.size() + job_lines.size() + stack.size() + facts.size()) + (top ? 1 : 0);
}

}  // namespace inquest
