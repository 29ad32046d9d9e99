#pragma once

#include <string>
#include <vector>

#include "analyzer/diagnose/diagnosis.h"

namespace inquest {

// The text of a new signature that loads and passes its tests, for its author to refine. With a `log`, it
// matches the first line there that looks like an error. Throws InputError if there is none, and
// std::invalid_argument for an ID or a cause that cannot be one.
std::string draft_signature(const std::string& id, const std::string& cause, const std::string& log);

// The same for a job that was read from `inputs`. It matches the program's function that failed, or else the
// first error.
std::string draft_signature(const std::string& id, const std::string& cause, const Diagnosis& diagnosis,
                            const std::vector<std::string>& inputs);

}  // namespace inquest
