#pragma once

#include <string>
#include <vector>

#include "analyzer/case/case.h"
#include "analyzer/case/host_list.h"

namespace inquest {

// One way in which some nodes differ from the rest. It is a lead, not a finding.
struct Oddity {
  Hosts hosts;
  std::string trait;  // such as "NVIDIA driver" or "limit on locked memory"
  std::string value;
  std::string usual;
  std::size_t usual_nodes = 0;
  bool has_first_failure = false;
};

// Those of the node that failed first come first. `first_host` is that node, or empty.
std::vector<Oddity> find_odd_nodes(const Case& job, const std::string& first_host);

}  // namespace inquest
