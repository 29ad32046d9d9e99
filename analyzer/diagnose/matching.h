#pragma once

#include <vector>

#include "analyzer/diagnose/scope.h"

namespace inquest {

// A signature that holds, shown by the first scope in which it holds most surely.
struct Match {
  const Signature* signature = nullptr;
  Role role = Role::cause;
  Confidence confidence = Confidence::possible;
  int terms = 0;
  const Scope* scope = nullptr;
  Proof proof;
  std::vector<std::size_t> processes;
};

// Best first, without those that another one supersedes. A guess is there only if it is first.
std::vector<Match> match_signatures(const std::vector<Scope>& scopes, const Catalogue& catalogue);

}  // namespace inquest
