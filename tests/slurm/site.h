#pragma once

#include <gmock/gmock.h>

#include <string>

#include "tests/jobs/job.h"

namespace inquest::jobs {

// Inquest as an administrator sets it up on the cluster: installed and then moved, with a spool, and switched
// on by the task prolog.
std::string installation();
std::string site_spool();

// A working directory of the user "owner". The others are "other", who has the same group, and "staff", who
// is also in the group "support".
class Home : public Workspace {
 public:
  Home();

  // `await COMMAND…` repeats a command until it succeeds. The programs batch-openmpi and batch-mpich are on
  // the PATH.
  [[nodiscard]] Outcome as(const std::string& user, const std::string& command) const;

  // Returns the standard output, and throws if the command fails.
  std::string must(const std::string& user,
                   const std::string& command) const;  // NOLINT(modernize-use-nodiscard)

  // Submits the owner's script, and returns the job's ID.
  [[nodiscard]] std::string submit(const std::string& options, const std::string& script) const;

  // Until the controller and the accounting both show that it is over.
  void await_end(const std::string& job) const;

  // `inquest analyze ARGUMENTS` as JSON, with what it said on standard error under "notes".
  [[nodiscard]] Json diagnose(const std::string& arguments, const std::string& user = "owner") const;

  // The names of a job's cases in the site's spool, with "ID" for its ID.
  [[nodiscard]] std::vector<std::string> cases_of(const std::string& job) const;
};

std::string notes_of(const Json& diagnosis);

// A shell command that dies of SIGSEGV, outside MPI.
inline constexpr const char* kCrash = "sh -c 'kill -SEGV $$'";

}  // namespace inquest::jobs
