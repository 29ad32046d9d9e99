#pragma once

#include <string>
#include <vector>

namespace inquest {

struct TriageOptions {
  std::vector<std::string> folders;
  std::string format = "text";
};

// Prints the folders' jobs by fingerprint, and returns the exit status. Throws InputError for a folder that
// cannot be listed.
int triage(const TriageOptions& options);

}  // namespace inquest
