#pragma once

#include <string>

#include "analyzer/case/case.h"
#include "analyzer/read/record/traits.h"
#include "collector/store/rows.h"

// The facts that a record's own rows give, in the order in which a node's are noted. `node` has those of the
// process's node.
namespace inquest::record {

void note_reason(const store::Node& node, Origin origin, Facts& facts);
void note_end(const ProcessRows& rows, Process& process);
void note_program(const store::Program& row, Origin origin, Facts& facts);

// One line tells all there is to know of the MPI.
void describe_mpi_once(Facts& facts);

void note_driver_versions(Facts& facts);
void note_gpu_support_of(const store::Process& row, const Facts& node, Process& process);
void note_launch(const store::Node& node, const ProcessRows& rows, const Process& process,
                 const Facts& node_facts, Case& job);

// The wrappers see nothing if the MPI, or a profiling tool, is ahead of them.
void note_observed(const store::Process& row, const Facts& node, Process& process, Case& job);

void warn_once(std::string warning, Case& job);

}  // namespace inquest::record
