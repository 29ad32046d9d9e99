#pragma once

#include <memory>
#include <string_view>

#include "analyzer/case/case.h"

namespace inquest {

// Reads descriptions of a system, such as the output of ompi_info or nvidia-smi, into facts. One reader
// serves a record's probes and the same output pasted into a ticket.
class StateReader {
 public:
  // Launch lines are appended to `commands`.
  StateReader(Facts& facts, std::vector<std::vector<std::string>>& commands);
  ~StateReader();

  // Takes a line without its quoting and labels. Returns true if it only describes the system, so that it
  // must not be matched as a message: the help texts of ompi_info quote errors.
  bool read(std::string_view line, Origin origin);

  // Call once, after the last line.
  void finish();

 private:
  struct Dialects;
  std::unique_ptr<Dialects> dialects_;
};

// Reads all that one probe printed.
void read_probe_output(std::string_view output, Origin origin, Facts& facts);

}  // namespace inquest
