#pragma once

#include <string>
#include <vector>

namespace inquest {

// What there is of one failure of a batch job.
struct FoundJob {
  std::vector<std::string> inputs;  // its case folder and its output
  std::string accounting;           // what the scheduler knows of its end, as sacct prints it; may be empty
  std::vector<std::string> notes;   // for the user: what was read, and what else there is
};

// The name under which the accounting is shown as a source.
inline constexpr const char* kAccountingLog = "sacct.log";

// Takes "48211", "48211_3" or "48211.1". Of several failures it picks the last in the first task that has
// any. Throws InputError if nothing is known of the job.
FoundJob find_job(const std::string& id);

}  // namespace inquest
