#pragma once

#include "collector/store/rows.h"

// Probes that read the kernel directly. Each fills in all of the row but its name.
namespace inquest::recorder {

store::Probe read_driver_version();

// The distribution, the C library and the processor.
store::Probe read_platform();

// Each port's state, and how often it has gone down, as "file: line".
store::Probe read_network();

// Whether it runs; missing on a node without NVSwitches.
store::Probe read_fabric_manager();

// Only what NVIDIA's drivers and the OOM killer wrote.
store::Probe read_kernel_log();

// The node's memory, and the limits and OOM kills of this process's cgroups, as "file: line".
store::Probe read_memory_state();

// What is compared with its state at the end. These have their names.
std::vector<store::Probe> read_state_at_start();

}  // namespace inquest::recorder
