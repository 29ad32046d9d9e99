#pragma once

#include <sys/types.h>

#include <cstdint>

namespace inquest::probe {

// Says what can be known without MPI and CUDA: limits, shared memory, hardware and the kernel module.
void describe_node();

// Reads a word of another rank as single-copy transports do. Returns 0 or the errno.
int try_single_copy(pid_t pid, std::uintptr_t address);

}  // namespace inquest::probe
