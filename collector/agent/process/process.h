#pragma once

#include "collector/agent/flight/flight_record.h"
#include "collector/agent/process/system.h"

namespace inquest::agent {

// Null until the process is active or dying, and in a forked child.
extern constinit flight::FlightRecord* record;

// Arms the fault handlers, once. Wrappers call it too, since they can run before constructors.
void start();

// False in a child of fork or vfork, which must write nothing. Signal-safe.
bool is_owner();

// -1 on failure. Signal-safe.
int open_memory_file(const char* name);

// Makes the record if there is none. On failure it returns why, else null. Signal-safe.
const char* open_record();

// The record's memfd; -1 if the application has closed it. Signal-safe.
int record_file();

// Null if there is no room. Signal-safe.
flight::MoreAllocations* map_more_allocations();

// The size that a file of this process may reach without a SIGXFSZ. Signal-safe.
Word file_size_limit();

// Starts recording, at MPI_Init or cuInit. False if that is not possible. Not signal-safe.
bool activate();

inline flight::Order next_order() {
  return record->order.fetch_add(1, std::memory_order_relaxed) + 1;
}

}  // namespace inquest::agent
