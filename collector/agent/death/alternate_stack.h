#pragma once

#include <csignal>

#include "collector/agent/process/system.h"

// Every thread gets a large, lazily backed signal stack, so that a stack overflow can be recorded and a
// handler that was written for the normal stack still has room.
namespace inquest::agent {

// For the calling thread, until it ends. Without memory the thread goes without. Not signal-safe.
void give_alternate_stack();

// The calling thread's signal stack, its own or the application's. Both are signal-safe.
stack_t current_alternate_stack();
bool lies_on(const stack_t& stack, Word address);

// Calls `function` from a handler, first leaving a signal stack that the application set up, which may be
// small. Signal-safe.
void run_with_room(void (*function)(void*), void* argument);

}  // namespace inquest::agent
