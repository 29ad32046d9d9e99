#pragma once

#include <csignal>

#include "collector/agent/flight/flight_record.h"
#include "collector/agent/process/system.h"

// Everything here is signal-safe but locate_abort.
namespace inquest::agent {

inline constexpr std::array kFaultSignals = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, flight::kTrapSignal};

void on_signal(int signal, siginfo_t* info, void* context);

void locate_abort();

// The first signal that the calling thread is still handling, judged by its stack pointer; else null.
const flight::Death* signal_in_hand(Word stack_pointer);

// The last fault that was passed to a handler of the application, which may have returned or jumped away.
struct HandledFault {
  flight::Death death;
  stack_t stack;
};
const HandledFault& last_handled_fault();

// Calls into a library whose state may be broken. A fault in it makes this return false.
bool attempt(void (*function)());

// Lets the signal take its default action now.
void die_of(int signal);

}  // namespace inquest::agent
