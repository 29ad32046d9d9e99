#pragma once

#include <cstdint>

namespace inquest {

// One moment in the history of a process.
struct Sample {
  std::int64_t time = 0;  // nanoseconds since 1970
  std::int64_t resident_bytes = 0;
  std::int64_t gpu_bytes = 0;
  std::int64_t requests = 0;
  std::int64_t communicators = 0;
};

}  // namespace inquest
