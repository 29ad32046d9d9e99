#include "analyzer/read/log/dialects/dialect.h"

namespace inquest::logs {
namespace {

// The CUDA runtime prints little itself. Kokkos and the OpenACC runtime abort on its errors.
Claim read(Line& line, Reports& reports) {
  if (!has<
          R"(CUDA error|CUDA_ERROR_|cudaError[A-Z]|call to cu\w+ returned error|block: \[\d+,\d+,\d+\], thread)">(
          line.text))
    return Claim::none;
  reports.prove("job.uses_gpu", true, line);
  if (has<R"(error\( cudaError\w+\):|Accelerator Fatal Error)">(line.text))
    reports.notice(line.writer, line).state = State::aborted;
  return Claim::none;
}

}  // namespace

Dialect cuda_dialect() {
  return {.triggers = {"CUDA error", "CUDA_ERROR_", "cudaError", "returned error ", "], thread: ["},
          .openers = R"(Accelerator Fatal Error|Failing in Thread|\S+:\d+: \S+: block: \[)",
          .read = read};
}

}  // namespace inquest::logs
