#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analyzer/read/log/read_log.h"

namespace inquest {

// A log, and what `describe` must say of it.
struct LogSample {
  std::string name;
  std::string log;
  std::string expected;
};

// One or more for each dialect, from dialects.txt.
const std::vector<LogSample>& samples();

inline Case read_text(std::string_view log, const std::vector<std::string>& patterns = {}, Case job = {}) {
  LinePatterns wanted;
  for (const std::string& pattern : patterns) wanted.add(pattern);
  read_log_text(log, "job.log", wanted, job);
  return job;
}

// A line for each process, an indented one for each of its frames, and a line for each fact about the job.
std::string describe(const Case& job);

}  // namespace inquest
