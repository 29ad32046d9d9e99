#pragma once

#include <map>

#include "analyzer/case/case.h"
#include "collector/store/rows.h"

namespace inquest::record {

// The processes of one file by their IDs, with their ends, stacks, memory and activity.
std::map<store::Integer, Process> read_processes(const store::Record& record, Origin origin);

}  // namespace inquest::record
