#pragma once

#include "analyzer/case/case.h"

namespace inquest {

// Puts the ends of recorded processes on one clock, in Process::ended_after, and sets process.first.
void derive_first_failure(Case& job);

// False for any end that the loss of another rank could have brought about.
bool failed_by_itself(const Process& process);

}  // namespace inquest
