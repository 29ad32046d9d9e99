#pragma once

#include <memory>
#include <span>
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

  // Takes a line without its quoting and labels, be it output or prose. Returns true if it only describes
  // the system, so that it must not be matched as a message: the help texts of ompi_info quote errors.
  bool read(std::string_view line, Origin origin);

  // Whether the next line is needed even if it holds none of state_triggers().
  [[nodiscard]] bool in_block() const;

  // Call once, after the last line.
  void finish();

 private:
  struct Dialects;
  std::unique_ptr<Dialects> dialects_;
};

// Every line that opens a block or carries a fact contains one of these, in the same case.
std::span<const std::string_view> state_triggers();

// Reads all that one probe printed.
void read_probe_output(std::string_view output, Origin origin, Facts& facts);

}  // namespace inquest
