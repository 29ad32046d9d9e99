#pragma once

#include <span>

#include "analyzer/case/case.h"
#include "collector/store/rows.h"

namespace inquest::record {

// Adds what a node's probes say: facts, warnings, and the kernel's messages about the given processes.
// `facts` must already hold what the processes showed of their MPI.
void read_probes(const store::Node& node, std::span<const store::Probe* const> probes,
                 std::span<Process> processes, Origin origin, Facts& facts, Case& job);

}  // namespace inquest::record
