#pragma once

#include <deque>
#include <vector>

#include "analyzer/read/log/messages.h"
#include "analyzer/read/log/reports.h"

namespace inquest::logs {

// Divides a ticket into the runs of a job that it shows. While the text is read, each launch line and each
// stretch of prose starts a section; afterwards the sections that tell of one run are joined.
class Runs {
 public:
  // Returns the new section's number. The first is 0.
  int start_section(bool at_launch);

  // Replaces the numbers of sections with those of runs: 0, then `second_run` and up.
  void renumber(std::deque<Report>& reports, std::deque<WrittenMessage>& messages, int second_run) const;

 private:
  std::vector<bool> at_launch_ = {false};
};

}  // namespace inquest::logs
