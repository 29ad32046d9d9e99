#pragma once

#include <string>

#include "analyzer/case/case.h"
#include "collector/store/rows.h"

namespace inquest {

// Adds a record's nodes and processes to a case. A process that the case already has a record of is skipped,
// and so is a row that refers to nothing.
void add_record(const store::Record& record, const std::string& name, Case& into);

}  // namespace inquest
