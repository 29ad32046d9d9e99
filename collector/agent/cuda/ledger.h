#pragma once

#include <string_view>

#include "collector/agent/flight/flight_record.h"

// Writes CUDA's events into the record, which must exist. Thread-safe, and not signal-safe.
namespace inquest::agent {

void note_allocation(std::string_view call, flight::Word address, flight::Word bytes, flight::Memory memory,
                     int device);

// Frees the allocation at `address`; with a size, each of the pieces that were mapped there. Call it before
// the driver does, since another thread may be given the address at once.
void note_free(flight::Word address, flight::Word bytes);

// Takes back the calling thread's note_free, when the driver has refused.
void undo_free(flight::Word address);

// Keeps the calling thread's stack among the traces, and returns its key.
flight::Word keep_trace();

void note_launch(flight::Word function);
void note_error(std::string_view call, int code, flight::Word bytes);

}  // namespace inquest::agent
