#pragma once

#include <string>
#include <vector>

#include "analyzer/diagnose/diagnosis.h"

namespace inquest {

// A node, or one GPU.
struct Hardware {
  std::string host;  // empty only for a GPU that is known by its UUID
  std::string gpu;   // a UUID, a PCI address or an index; empty for the node as a whole

  auto operator<=>(const Hardware&) const = default;
};

// Where a job failed first. Empty if that was on many nodes at once, which says nothing about any of them.
std::vector<Hardware> hardware_of(const Diagnosis& diagnosis);

}  // namespace inquest
