#pragma once

#include "collector/agent/flight/flight_record.h"
#include "collector/agent/mpi/provider.h"

// None of this is signal-safe.
namespace inquest::agent {

// Starts recording this MPI, unless it is a stub or another one is recorded already.
void before_init(const Provider& provider);
void after_init();
void after_finalize();

// The calling thread's log; it is given back when the thread ends.
extern constinit thread_local flight::CallLog* call_log;
extern constinit thread_local std::uint32_t call_log_number;  // kLoggedThreads if it has none in the record
flight::CallLog& claim_call_log();

}  // namespace inquest::agent
