#pragma once

#include <sys/types.h>

// The agent's own thread. It runs the recorder's errands, and ends a rank that is stuck in a crash handler.
namespace inquest::agent {

// If no thread can be made, the rank is recorded only when it dies itself. Neither is signal-safe.
void start_watcher();
void stop_watcher();

// Also waits a moment for its end: a leak checker counts a thread that still runs at exit. Not signal-safe.
void retire_watcher();

// Zero if there is none. Signal-safe.
pid_t watcher_id();

}  // namespace inquest::agent
