#pragma once

#include <string>
#include <system_error>

#include "analyzer/case/launch.h"

namespace inquest {

// The command itself could not be started.
class StartError : public std::system_error {
 public:
  using std::system_error::system_error;
};

struct JobResult {
  int wait_status = 0;
  int interrupted_by = 0;  // the last signal that came to Inquest meanwhile
  std::string output;      // an excerpt
};

// Runs a command with more variables, passing on its input, its output and the signals that Inquest gets.
// Throws StartError, or std::system_error.
JobResult run_job(const Command& command, const Settings& variables);

// Replaces this process by the command, with more variables. Returns an errno if it cannot.
int become(const Command& command, const Settings& variables);

}  // namespace inquest
