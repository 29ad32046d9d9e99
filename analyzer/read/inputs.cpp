#include "analyzer/read/inputs.h"

#include "analyzer/read/log/read_log.h"

namespace inquest {

Case read_inputs(const std::vector<std::string>& paths, const LinePatterns& wanted) {
  Case job;
  for (const std::string& path : paths) read_log_file(path, wanted, job);
  return job;
}

}  // namespace inquest
