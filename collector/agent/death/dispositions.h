#pragma once

#include <csignal>

// The agent's handler stays installed for the signals that it takes, while the application sets and sees
// only its own. All of this is signal-safe once start() has run.
namespace inquest::agent {

// SEGV, BUS, FPE, ILL and ABRT, in every process.
void take_fault_signals();

// TERM and XCPU, by which a launcher or a scheduler ends a rank.
void take_ending_signals();

// What the application would have had called. A one-shot handler is used up.
struct sigaction consume_disposition(int signal);

// The kernel's own disposition, bypassing the wrappers.
int real_sigaction(int signal, const struct sigaction* action, struct sigaction* old);

}  // namespace inquest::agent
