#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace inquest::scheduler {

// A job or a step, in Slurm's words.
struct Standing {
  std::string state;  // "TIMEOUT", "CANCELLED by 1000"; empty if unknown
  std::string exit_code;
  std::string elapsed;
  std::optional<std::int64_t> start;  // seconds since 1970
  std::optional<std::int64_t> end;

  [[nodiscard]] bool failed() const;
  // By the scheduler or a person, and not by the job itself.
  [[nodiscard]] bool was_stopped() const;
};

struct Step {
  std::string id;  // "0", "batch"
  Standing standing;
};

// One run of a job. A requeued job has several.
struct Attempt {
  std::string job;     // "48211", or "48211_3" in an array
  std::string number;  // SLURM_JOB_ID, of which each task of an array has its own
  int restarts = 0;
  Standing standing;
  std::string time_limit;
  std::filesystem::path work_dir;
  std::vector<std::string> output;  // names of files, which may still hold patterns such as %4j
  std::vector<Step> steps;
};

struct Answer {
  std::vector<Attempt> attempts;  // of the job, or of all tasks of an array
  std::optional<uid_t> owner;
  std::vector<std::string> complaints;  // why a command told nothing
  bool timed_out = false;
};

// Asks scontrol and sacct side by side, for at most INQUEST_PROBE_TIMEOUT.
Answer ask_slurm(const std::string& job);

}  // namespace inquest::scheduler
