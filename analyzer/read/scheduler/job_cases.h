#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "analyzer/read/scheduler/slurm.h"

namespace inquest::scheduler {

// The case folder of one launch of a job.
struct JobCase {
  std::filesystem::path folder;
  std::string job;   // as in Attempt
  std::string step;  // empty if unknown
  int restarts = 0;
  uid_t owner = 0;
  std::filesystem::file_time_type written;
};

// The cases of a job or of all tasks of an array, oldest first: in the spool, in the job's working directory
// and in this one. What is passed over gets a note. Throws InputError if it cannot tell whose they should be.
std::vector<JobCase> find_cases(const std::string& job, const Answer& slurm,
                                const std::filesystem::path& spool, std::vector<std::string>& notes);

// Where the job of a case was submitted; empty if unknown.
std::filesystem::path submitted_from(const JobCase& found);

}  // namespace inquest::scheduler
