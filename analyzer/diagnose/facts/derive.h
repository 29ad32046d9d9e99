#pragma once

#include "analyzer/case/case.h"

namespace inquest {

// Adds the facts that follow from what was read, and classifies each recorded buffer.
void derive_facts(Case& job);

}  // namespace inquest
