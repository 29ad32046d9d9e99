#pragma once

#include <vector>

#include "analyzer/case/case.h"
#include "collector/store/rows.h"

namespace inquest::record {

// The processes of one file in the order of their rows, with their ends, stacks, memory and activity.
std::vector<Process> read_processes(const store::Record& record, Origin origin);

}  // namespace inquest::record
