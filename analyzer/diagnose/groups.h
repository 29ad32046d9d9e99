#pragma once

#include <vector>

#include "analyzer/diagnose/diagnosis.h"

namespace inquest {

// Merges processes with the same end and the same stack, and puts the first failure before its victims.
std::vector<Group> group_processes(const Case& job);

}  // namespace inquest
