#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "analyzer/doctor/answers.h"
#include "analyzer/doctor/examination.h"

namespace inquest::doctor {

// Stands for the probe in the command lines that fixes show.
inline constexpr const char* kProgram = "./your_program";

struct ProberOptions {
  std::string mpi_library;
  std::string folder;  // to keep the cases in; otherwise they are removed
  std::optional<double> hang_timeout;
  double launch_timeout = 120;
};

// One launch of the probe.
struct Run {
  Answers answers;
  bool failed = false;
  bool timed_out = false;
  std::string output;  // without the answers
  std::filesystem::path folder;
};

// Starts the probe as `inquest run` starts any job.
class Prober {
 public:
  // Throws std::runtime_error, as does launch().
  explicit Prober(ProberOptions options);
  ~Prober();
  Prober(const Prober&) = delete;
  Prober& operator=(const Prober&) = delete;

  // `launcher` may start with NAME=VALUE words. The driver is left alone on `sick_hosts`.
  Run launch(const Command& launcher, probe::Mode mode, const Places& places,
             const std::set<std::string>& sick_hosts);

  [[nodiscard]] const ProberOptions& options() const { return options_; }
  [[nodiscard]] int launches() const { return launches_; }

 private:
  ProberOptions options_;
  std::filesystem::path inquest_;
  std::filesystem::path probe_;
  std::filesystem::path folder_;
  double hang_timeout_;
  int launches_ = 0;
};

// The records and the output of a launch that failed. `line` is put before the output, also in the case.
Case case_of(const Run& run, const std::string& line, const LinePatterns& wanted);

}  // namespace inquest::doctor
