#pragma once

#include <exception>
#include <string>

#include "analyzer/case/launch.h"

namespace inquest::doctor {

// A signal came, and the child has been stopped. The signal stays blocked.
struct Interrupted : std::exception {
  explicit Interrupted(int number) : signal(number) {}
  int signal;
};

struct ChildResult {
  int wait_status = 0;
  bool timed_out = false;
  std::string out;
  std::string err;
};

// Runs a program by its path with more variables and no input. At the time limit it gets SIGTERM, and later
// SIGKILL. From the first call on, SIGINT, SIGTERM and SIGHUP are taken only here, so that the caller can
// clean up. Throws Interrupted, or std::system_error.
ChildResult run_child(const Command& command, const Settings& variables, double seconds);

}  // namespace inquest::doctor
