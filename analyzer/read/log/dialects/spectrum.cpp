#include "analyzer/read/log/dialects/dialect.h"
#include "analyzer/read/log/dialects/endings.h"

namespace inquest::logs {
namespace {

// Its backtraces and help texts are Open MPI's.
Claim read(Line& line, Reports& reports) {
  if (has<R"(/spectrum_mpi/|mca_pml_pami|libmpi_ibm\.so|ibm-pami/)">(line.text))
    reports.prove("mpi.vendor", "spectrum", line);
  if (!read_ending<
          R"(One or more process \(first noticed rank (?P<rank>\d+)\) terminated with signal (?P<signal>\d+))">(
          line, reports))
    return Claim::none;
  reports.prove("job.launcher", "jsrun", line);
  return Claim::line;
}

}  // namespace

Dialect spectrum_dialect() {
  return {.triggers = {"/spectrum_mpi/", "mca_pml_pami", "libmpi_ibm", "ibm-pami/", "(first noticed rank"},
          .openers = "ERROR: +One or more process",
          .read = read};
}

}  // namespace inquest::logs
