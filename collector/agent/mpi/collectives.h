#pragma once

#include "collector/agent/mpi/arguments.h"

namespace inquest::agent {

// Completes a collective's entry: which buffers count on this rank, and how much of them. It reads only the
// arrays that MPI itself will read. Not signal-safe.
void describe_collective(Arguments arguments, flight::Call& call);

}  // namespace inquest::agent
