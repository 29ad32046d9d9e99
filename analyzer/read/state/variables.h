#pragma once

#include <span>
#include <string>
#include <string_view>

#include "analyzer/case/facts.h"

namespace inquest::state {

// How the names of variables that bear on MPI, GPUs, loading and the scheduler start.
std::span<const std::string_view> variable_prefixes();

// If the variable is a scheduler's number for the job.
void note_job_id(const std::string& name, const std::string& value, const Evidence& evidence, Facts& facts);

// Sets env.NAME, and what the variable says of the job. It leaves out other variables than those above, and
// values that a shell had yet to expand.
void note_variable(const std::string& name, const std::string& value, Origin origin, Facts& facts);

}  // namespace inquest::state
