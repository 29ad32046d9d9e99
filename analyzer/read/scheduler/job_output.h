#pragma once

#include <string>
#include <vector>

#include "analyzer/read/scheduler/slurm.h"

namespace inquest::scheduler {

// The readable files of `owner` that hold what a job's latest attempt printed: those that Slurm names, or
// else those in its working directory that are named after it. One that is passed over gets a note.
std::vector<std::string> find_output(const Attempt& attempt, uid_t owner, std::vector<std::string>& notes);

}  // namespace inquest::scheduler
