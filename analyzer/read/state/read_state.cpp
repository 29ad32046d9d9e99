#include "analyzer/read/state/read_state.h"

#include <sstream>

namespace inquest {

void read_probe_output(std::string_view output, Origin origin, Facts& facts) {
  std::istringstream lines{std::string(output)};
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("ompi:version:full:")) facts.set("mpi.version", line.substr(18), {line, origin});
  }
}

}  // namespace inquest
