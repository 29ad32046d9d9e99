#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analyzer/case/case.h"
#include "analyzer/case/host_list.h"

namespace inquest {

// Which of the job's nodes left a record. A node is silent only if it should have left one, which is when the
// job was lost while MPI was running.
struct Census {
  std::size_t reported = 0;
  std::optional<std::int64_t> expected;
  Hosts silent;                   // empty if their names are not known
  std::vector<int> silent_ranks;  // ascending

  // Whether there is more to say than that the job's one node reported.
  [[nodiscard]] bool matters() const {
    return reported > 1 || (reported > 0 && (expected > 1 || !silent_ranks.empty()));
  }
};

// Also sets the facts that say the same.
Census take_census(Case& job);

}  // namespace inquest
