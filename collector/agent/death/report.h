#pragma once

#include "collector/agent/flight/flight_record.h"

// Everything here is signal-safe, and every wait in it is bounded.
namespace inquest::agent {

// Has the process's end recorded, and returns when it may die. Only the first call counts; another thread
// waits for that one.
void report_death(const flight::Death& death);

// The same for the calling thread's exit or MPI_Abort. Inside a handler, its signal is the cause.
void report_exit(flight::Death::Cause cause, int status);

// Keeps a thread from ending the process while another one reports.
void wait_for_report();

}  // namespace inquest::agent
