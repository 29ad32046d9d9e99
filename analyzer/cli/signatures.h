#pragma once

#include <string>
#include <vector>

namespace inquest {

// Runs the examples of the named signatures, or of all, and returns the exit status.
int test_signatures(const std::vector<std::string>& ids);

}  // namespace inquest
