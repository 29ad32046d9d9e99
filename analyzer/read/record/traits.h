#pragma once

#include <span>

#include "analyzer/case/case.h"
#include "collector/store/rows.h"

namespace inquest::record {

// Neither is null.
struct ProcessRows {
  const store::Process* process;
  const store::Program* program;
};

// Notes what should be the same on every node of a job. The node's facts must have been read.
void note_traits(const store::Node& row, std::span<const store::Probe* const> probes,
                 std::span<const ProcessRows> process_rows, std::span<const Process> processes, Node& node);

}  // namespace inquest::record
