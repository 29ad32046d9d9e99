#pragma once

#include <cstddef>
#include <span>

#include "collector/doctor/mpi.h"
#include "collector/doctor/protocol.h"

namespace inquest::probe {

// All that lies between MPI_Init and MPI_Finalize: the ranks meet, and make the transfers with these places
// in kTransfers. Those that need a GPU are left to the ranks that have one. Returns how many gave this rank
// wrong values.
int make_transfers(const Mpi& mpi, Mode mode, bool has_gpu, std::span<const std::size_t> places);

}  // namespace inquest::probe
