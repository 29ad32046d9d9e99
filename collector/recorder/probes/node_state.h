#pragma once

#include "collector/store/rows.h"

// Probes that read the kernel directly. Each fills in all of the row but its name.
namespace inquest::recorder {

store::Probe read_driver_version();

// The distribution, the C library, the processor, and each RDMA port with its state and rate.
store::Probe read_platform();

// Only what NVIDIA's drivers and the OOM killer wrote.
store::Probe read_kernel_log();

// The node's memory, and the limits and OOM kills of this process's cgroups, as "file: line".
store::Probe read_memory_state();

}  // namespace inquest::recorder
