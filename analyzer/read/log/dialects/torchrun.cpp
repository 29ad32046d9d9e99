#include "analyzer/read/log/dialects/dialect.h"
#include "analyzer/read/log/dialects/endings.h"

namespace inquest::logs {
namespace {

// The summary of a failure has one field a line: host, rank, exitcode.
class Torchrun {
 public:
  Claim operator()(Line& line, Reports& reports) {
    if (read_ending<R"(failed \(exitcode: (?P<status>-?\d+)\) local_rank: \d+ \(pid: (?P<pid>\d+)\))">(
            line, reports)) {
      reports.prove("job.launcher", "torchrun", line);
      return Claim::line;
    }
    if (const auto host = match<R"(^host : (\S+))">(line.text)) failed_ = {std::string(host[1])};
    if (const auto rank = match<R"(\brank : (\d+) \(local_rank)">(line.text)) failed_.rank = rank.number(1);
    const auto end = match<R"(\bexitcode : (-?\d+) \(pid: (\d+)\))">(line.text);
    if (!end) return Claim::none;
    reports.prove("job.launcher", "torchrun", line);
    failed_.pid = end.number<std::int64_t>(2);
    reports.notice(std::exchange(failed_, {}), line).exited_with(end.number(1));
    return Claim::line;
  }

 private:
  ProcessId failed_;
};

}  // namespace

Dialect torchrun_dialect() {
  return {.triggers = {"(exitcode: ", "host : ", "(local_rank: ", "exitcode : "}, .read = Torchrun()};
}

}  // namespace inquest::logs
