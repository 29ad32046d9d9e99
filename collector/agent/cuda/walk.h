#pragma once

#include "collector/agent/flight/flight_record.h"

namespace inquest::agent {

// The caller of a driver function is several frames inside the CUDA runtime, so a return address alone would
// not do.
struct Walk {
  flight::Trace trace{};  // without the agent's own frames
  flight::Word key = 0;   // a hash of it, never zero
};

// This thread's stack. Not signal-safe: it may take the loader's lock, so hold no other.
Walk walk_stack();

}  // namespace inquest::agent
