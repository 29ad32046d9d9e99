#include "analyzer/read/log/dialects/dialect.h"
#include "analyzer/read/log/dialects/endings.h"
#include "analyzer/read/log/dialects/frame_formats.h"

namespace inquest::logs {
namespace {

constexpr std::string_view kFormat = "mvapich";

Claim read(Line& line, Reports& reports) {
  if (const auto caught = match<R"(\[error_sighandler\] Caught error: .*?(?:\(signal (\d+)|$))">(line.text)) {
    reports.prove("mpi.vendor", "mvapich", line);
    reports.open(kFormat, line, Report::Trace::handler).died_of(caught.number(1));
    return Claim::line;
  }
  if (const auto printed = match<R"(^\[print_backtrace\] (\d+): (.*))">(line.text)) {
    reports.prove("mpi.vendor", "mvapich", line);
    const auto frame = symbols_frame(printed[2]);
    if (frame)
      reports.add_frame(reports.continued_by(kFormat, line, printed.number(1).value_or(0), *frame), *frame,
                        line.origin);
    return Claim::line;
  }
  if (has<R"(:mpispawn_\d+\]|:mpirun_rsh\])">(line.text)) {
    reports.prove("mpi.vendor", "mvapich", line);
    reports.prove("job.launcher", "mpirun_rsh", line);
    read_ending<R"(^\[(?P<host>[\w.-]+):.*MPI process \(rank: (?P<rank>\d+), pid: (?P<pid>\d+)\) )"
                R"((?:terminated with signal (?P<signal>\d+)|exited with status (?P<status>\d+)))">(line,
                                                                                                    reports);
    return Claim::line;
  }
  if (contains(line.text, "initializing MVAPICH")) reports.prove("mpi.vendor", "mvapich", line);
  return Claim::none;
}

}  // namespace

Dialect mvapich_dialect() {
  return {.triggers = {"[error_sighandler]", "[print_backtrace]", ":mpispawn_", ":mpirun_rsh]",
                       "initializing MVAPICH"},
          .splices = R"(\[[\w.-]+:(?:mpispawn_\d+|mpirun_rsh)\])",
          .read = read};
}

}  // namespace inquest::logs
