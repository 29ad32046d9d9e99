#include "analyzer/read/log/dialects/dialect.h"

namespace inquest::logs {
namespace {

// Its label, host:pid:tid [device], is read with the other labels.
Claim read(Line& line, Reports& reports) {
  if (const auto version = match<R"(NCCL version (\d+\.\d+\.\d+))">(line.text)) {
    reports.prove("nccl.version", std::string(version[1]), line);
    reports.prove("job.uses_gpu", true, line);
  }
  return Claim::none;
}

}  // namespace

Dialect nccl_dialect() {
  return {.triggers = {"NCCL version "},
          .openers = R"(NCCL version \d|nccl\w+(?:Error|Usage|Argument): |Last error:)",
          .read = read};
}

}  // namespace inquest::logs
