#pragma once

#include <vector>

#include "analyzer/diagnose/matching.h"

namespace inquest {

// The fixes that apply, then those that may, then those that were tried.
std::vector<Fix> fixes_for(const Match& match, const Catalogue& catalogue);

// What to collect next. `best` is the first finding, or null; `scope` is where to look for what is known.
std::vector<Question> questions_for(const Match* best, const std::vector<const Signature*>& related,
                                    const Scope& scope);

}  // namespace inquest
