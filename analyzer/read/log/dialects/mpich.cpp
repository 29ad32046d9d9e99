#include "analyzer/read/log/dialects/dialect.h"

namespace inquest::logs {
namespace {

// MVAPICH, Cray MPICH and Intel MPI print these too, so they prove no vendor.
Claim read(Line& line, Reports& reports) {
  // The "node" is the rank in MPI_COMM_WORLD.
  const auto abort = match<
      R"(Abort\(-?\d+\) on node (\d+)|called MPI_Abort\(.*\) - process (\d+)|^\[cli_(\d+)\]: aborting job)">(
      line.text);
  if (!abort &&
      !has<R"(Fatal error in (P?MPI|internal)_\w+:|^Assertion failed in file .* at line)">(line.text))
    return Claim::none;
  ProcessId id = line.writer;
  for (std::size_t group = 1; abort && group <= 3 && !id.rank; ++group) id.rank = abort.number(group);
  reports.notice(id, line).state = State::aborted;
  return Claim::line;
}

}  // namespace

Dialect mpich_dialect() {
  return {.triggers = {") on node ", "called MPI_Abort(", "]: aborting job", "Fatal error in ",
                       "Assertion failed in file"},
          .openers = R"(\w+\(\d+\)\.*:|Assertion failed in file|\[cli_\d+\]:)",
          .splices = R"(Abort\(-?\d+\) on node )",
          .read = read};
}

}  // namespace inquest::logs
