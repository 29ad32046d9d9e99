#pragma once

#include <string>
#include <vector>

#include "analyzer/diagnose/catalogue/catalogue.h"

namespace inquest {

// A signature in words, apart from any job.

// One sentence for each condition.
std::vector<std::string> describe(const Conditions& conditions, const Catalogue& catalogue);

// The fix's command, or its change made to a typical launch; empty if it has neither.
std::string typical_command(const Signature::Fix& fix);

}  // namespace inquest
