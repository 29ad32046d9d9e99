#pragma once

#include <sys/types.h>

#include <span>

#include "collector/agent/flight/flight_record.h"

// Finds where the other threads are, without ptrace. Everything here is signal-safe, for one caller at a
// time.
namespace inquest::agent {

struct Sample {
  pid_t tid;
  std::atomic<bool> awaited;
  flight::ThreadState state;  // knows no register if the thread did not answer
};

int sampling_signal();

// A thread that sleeps in a system call is read from /proc, which shows only two registers but does not wake
// it. A running one is signalled, and with `signal_all` every one that takes the signal; they stay stopped
// until release_threads, or for 20 seconds.
void begin_sampling(bool signal_all);
std::span<const Sample> await_samples();
void release_threads();

// A thread's line of /proc/self/task/<tid>/syscall.
struct SystemCall {
  bool blocked = false;
  flight::Word number = 0;
  std::array<flight::Word, 6> arguments{};
  flight::Word stack_pointer = 0;
  flight::Word program_counter = 0;
};
SystemCall system_call_of(pid_t tid);

}  // namespace inquest::agent
