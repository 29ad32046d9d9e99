#pragma once

#include <optional>
#include <string>
#include <vector>

namespace inquest {

// For a failure of `inquest run` itself, as env has it.
inline constexpr int kRunFailed = 125;

struct RunOptions {
  std::vector<std::string> command;
  std::string folder;
  std::optional<double> hang_timeout;
  bool check = false;
  bool gpu_dump = false;
};

// Runs the job, diagnoses a failure on standard error, and returns the job's status. Where a launcher has
// started this as a rank, it only becomes the command, with the agent in it.
int run(RunOptions options);

// Tells the agent how to start a launcher that it has found itself in. Returns the exit status.
int print_forwarded(const std::string& executable, const std::vector<std::string>& command);

struct SnapshotOptions {
  int pid = 0;
  std::string folder;
};

// Prints where a live job stands, and returns the exit status. Throws std::runtime_error.
int snapshot(const SnapshotOptions& options);

}  // namespace inquest
