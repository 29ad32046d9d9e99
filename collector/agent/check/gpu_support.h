#pragma once

#include "collector/agent/flight/flight_record.h"

namespace inquest::agent {

// True only if this MPI will touch the call's device memory with the CPU. Not signal-safe.
bool cannot_take_device_memory(const flight::Call& call);

}  // namespace inquest::agent
