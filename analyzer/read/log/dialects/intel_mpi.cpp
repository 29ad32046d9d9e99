#include "analyzer/read/log/dialects/dialect.h"

namespace inquest::logs {
namespace {

// Its errors are MPICH's and its launcher is Hydra.
Claim read(Line& line, Reports& reports) {
  if (!has<R"(MPI startup\(\):|Intel\(R\) MPI Library|/i_hydra/|/src/pm/hydra/.*intel)">(line.text))
    return Claim::none;
  reports.prove("mpi.vendor", "intel", line);
  if (const auto version = match<R"(Intel\(R\) MPI Library, Version (\d+(?:\.\d+)*))">(line.text))
    reports.prove("mpi.version", std::string(version[1]), line);
  return Claim::none;
}

}  // namespace

Dialect intel_mpi_dialect() {
  return {.triggers = {"MPI startup():", "Intel(R) MPI Library", "/i_hydra/"},
          .openers = R"(MPI startup\(\):)",
          .read = read};
}

}  // namespace inquest::logs
