#pragma once

#include <span>

#include "collector/agent/check/ranges.h"
#include "collector/agent/flight/flight_record.h"

// The checks of `inquest run --check`. Each ends the process if it is certain of a fault, and lets through
// whatever it cannot be certain of. Thread-safe, and not signal-safe.
namespace inquest::agent {

// Set once the record exists. Call the rest only then.
extern constinit bool checking;

// What each side of a call surely overwrites; empty for one that does not receive.
using Receives = std::array<Range, 2>;

// Before a call that uses its buffers at once. `own` is its request, if that exists already.
Receives check_call(const flight::Call& call, flight::Word own = 0);

// After a call that made a request, and before one that starts some.
void check_opened(flight::Word handle, const Receives& receives);
void check_started(std::span<const flight::Word> handles);

// When a wait has failed, some of its requests may have ended unseen.
void distrust_requests();

// Before the driver frees the allocation at an address, or unmaps a range.
void check_gpu_free(flight::Word address, flight::Word bytes);

}  // namespace inquest::agent
