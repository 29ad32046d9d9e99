#include "analyzer/read/log/dialects/dialect.h"

namespace inquest::logs {
namespace {

Claim read(Line& line, Reports& reports) {
  const auto job = match<R"(Job <?(\d+)>?(?:: <.*> in cluster| is submitted to))">(line.text);
  if (!job && !has<R"(Sender: LSF System|\bTERM_[A-Z_]+: job )">(line.text)) return Claim::none;
  reports.prove("job.scheduler", "lsf", line);
  if (job) reports.prove("job.id", std::string(job[1]), line);
  return Claim::line;
}

}  // namespace

Dialect lsf_dialect() {
  return {.triggers = {"LSF System", ": job killed", ": job exit", "> in cluster", "> is submitted to"},
          .openers = "TERM_[A-Z_]+: |Exited with (?:exit code|signal)|Sender: LSF",
          .read = read};
}

}  // namespace inquest::logs
