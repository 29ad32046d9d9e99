#pragma once

#include <cstddef>

#include "collector/doctor/protocol.h"

// The CUDA driver. tests/jobs/programs/probe_declarations.cu checks these calls against cuda.h.
namespace inquest::probe {

inline constexpr unsigned kAttachGlobal = 1;
inline constexpr int kCudaNotSupported = 801;

// Loads and starts the driver, and makes the primary context of the rank's GPU current. It says how each step
// went, and returns whether all did.
bool start_gpu();

// Of any kind but host. Null, after saying why, if the driver refuses.
void* allocate_with_driver(Memory memory, std::size_t bytes);

// Returns when the copy is complete, since MPI does not wait for the GPU. Throws std::runtime_error.
void copy_with_driver(void* to, const void* from, std::size_t bytes);

}  // namespace inquest::probe
