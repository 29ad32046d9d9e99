#pragma once

#include "collector/agent/flight/flight_record.h"

namespace inquest::agent {

// Returns a hash of this thread's stack, which is odd. The caller of a driver function is several frames
// inside the CUDA runtime, so a return address alone would not do. `keep` gets the trace, without the agent's
// own frames, unless it has had it before. Not signal-safe: it may take the loader's lock, so hold no other.
flight::Word walk_stack(void (*keep)(flight::Word key, const flight::Trace& trace));

}  // namespace inquest::agent
