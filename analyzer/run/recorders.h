#pragma once

#include <sys/types.h>

#include <string>

// Speaks to this user's recorders on this node.
namespace inquest {

// Returns when the job's recorder has left, or after a bounded time.
void wait_for_recorder(const std::string& job, const std::string& folder);

// Has the job that `pid` belongs to recorded into `folder` while it runs on; with pid 0, the only job there
// is. Throws std::runtime_error.
void snapshot_job(pid_t pid, const std::string& folder);

}  // namespace inquest
