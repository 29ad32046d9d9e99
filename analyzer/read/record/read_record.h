#pragma once

#include <string>

#include "analyzer/case/case.h"
#include "collector/store/rows.h"

namespace inquest {

// Adds a record's nodes and processes to a case. A process that the case already has a record of is skipped,
// and so is a row that refers to nothing.
void add_record(const store::Record& record, const std::string& name, Case& into);

// The same in two steps, of which the first may run on any thread. The origin must be the record's in the
// case that it joins, and its hosts new to that.
Case case_of(const store::Record& record, Origin origin);
void join(Case part, Case& into);

}  // namespace inquest
