#include "analyzer/read/log/dialects/dialect.h"

namespace inquest::logs {
namespace {

Claim read(Line& line, Reports& reports) {
  const auto job = match<R"(PBS Job Id: (\d+))">(line.text);
  if (!job && !contains(line.text, "PBS: job killed")) return Claim::none;
  reports.prove("job.scheduler", "pbs", line);
  if (job) reports.prove("job.id", std::string(job[1]), line);
  return Claim::line;
}

}  // namespace

Dialect pbs_dialect() {
  return {.triggers = {"PBS: job killed", "PBS Job Id:"}, .openers = "=>> PBS: |PBS Job Id:", .read = read};
}

}  // namespace inquest::logs
