#pragma once

#include "analyzer/diagnose/diagnosis.h"
#include "collector/store/rows.h"

namespace inquest {

// Makes the record of a large job small enough to attach. A few processes of each group stay whole. The
// others keep their stacks, settings and pending calls, and the memory that those touch. Returns how many
// were thinned.
std::size_t thin(store::Record& record, const Diagnosis& diagnosis);

}  // namespace inquest
