#pragma once

namespace inquest::agent {

enum class Threads {
  none,     // only what is needed to name addresses, should the process be killed
  sampled,  // and each thread's stack, disturbing none that sleeps
  held,     // the same in a process that is about to die; its threads stay stopped
};

// Appends a snapshot to the flight record. Memory is copied by the kernel, so a bad address shortens a chunk
// and nothing more. Signal-safe.
void take_snapshot(Threads threads);

}  // namespace inquest::agent
