#pragma once

#include <vector>

#include "analyzer/diagnose/diagnosis.h"

namespace inquest {

// The few signatures whose wording is nearest to the ticket's, other than those that were found. Empty if a
// finding is likely or confirmed.
std::vector<const Signature*> related_to(const Diagnosis& diagnosis, const Catalogue& catalogue);

}  // namespace inquest
