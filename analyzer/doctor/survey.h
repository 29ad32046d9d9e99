#pragma once

#include "analyzer/doctor/prober.h"

namespace inquest::doctor {

struct Plan {
  Command launcher;
  Places places;  // in the order in which to make them
  bool uses_gpu = true;
  std::size_t expected_gpus = 0;
  int crashes = 8;  // after so many the rest is not run; a hang counts as three
  bool stop_if_first_fails = false;
};

// Checks the nodes and makes the transfers. After a crash or a hang it launches again for the rest.
Examination survey(const Plan& plan, Prober& prober, const Catalogue& catalogue);

}  // namespace inquest::doctor
