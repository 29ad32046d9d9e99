#include "analyzer/case/fact_kinds.h"

namespace inquest {

std::span<const FactKind> process_fact_kinds() {
  using enum FactType;
  static const std::vector<FactKind::Choice> locations = {
      {"host", "host memory"},     {"pinned", "pinned host memory"}, {"managed", "managed memory"},
      {"device", "device memory"}, {"unmapped", "unmapped memory"},
  };
  static const std::vector<FactKind::Choice> layers = {
      {"application", "the application"}, {"mpi", "MPI"}, {"cuda", "CUDA"}, {"nccl", "NCCL"}};
  static const std::vector<FactKind> kinds = {
      {"process.state",
       text,
       "the process's state",
       {{"crashed"}, {"aborted"}, {"exited"}, {"killed"}, {"waiting"}, {"running"}}},
      {"process.signal", text, "the fatal signal"},
      {"process.exit_status", number, "the exit status"},
      {"process.recorded", flag, "the process was {}recorded by Inquest"},
      {"fault.kind",
       text,
       "the kind of fault",
       {{"unmapped", "an access to unmapped memory"}, {"permissions", "an access to protected memory"}}},
      {"fault.null", flag, "the faulting address is {}near zero"},
      {"fault.location", text, "the faulting address", locations},
      {"fault.freed", flag, "the faulting address is {}in freed GPU memory"},
      {"fault.in", text, "the code that failed", layers},
      {"fault.under", text, "the library that the application had called", layers},
      {"buffer.location", text, "the buffer passed to MPI", locations},
      {"buffer.freed", flag, "the buffer passed to MPI was {}freed"},
      {"buffer.overrun", flag, "the message does {}run past the end of its allocation"},
      {"buffer.null", flag, "the buffer passed to MPI is {}a null pointer"},
      {"buffer.protected", flag, "the buffer passed to MPI is {}protected host memory"},
      {"mpi.call", text, "the MPI call in progress"},
      {"mpi.observed", flag, "the process's MPI calls were {}observed"},
      {"mpi.copy_errno", number, "the errno of a failed single-copy transfer"},
      {"requests.open",
       number,
       "the number of open requests",
       {},
       "How many non-blocking requests does a rank have open at once?"},
      {"requests.on_device", number, "the number of open requests on device memory"},
      {"cuda.first_error", number, "the first error that the CUDA driver returned"},
      {"cuda.last_error", number, "the last error that the CUDA driver returned"},
  };
  return kinds;
}

}  // namespace inquest
