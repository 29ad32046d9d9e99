#pragma once

#include "analyzer/case/case.h"

// The facts that only a record gives, in the order in which they must be derived. Processes without a record
// are left alone.
namespace inquest {

// Whether something that went wrong at that time may be why the process ended.
inline bool shortly_before_end(std::int64_t time, const Process& process) {
  constexpr std::int64_t kNanoseconds = 3'000'000'000;
  return process.ended_at && *process.ended_at - time < kNanoseconds;
}

// Where each buffer lives, and whether it overruns or holds the fault.
void classify_buffers(Process& process);

void count_requests(Process& process);
void derive_cuda_facts(Process& process);
void derive_kernel_fault(Process& process);
void derive_check_facts(Process& process);
void derive_growth(Process& process);

// Finds the buffer that a failure is about, if there is one.
void derive_buffer_facts(Case& job);

// Where the fault address lives, and one account of each end for all the facts about it.
void derive_endings(Case& job);

// Who waits for whom.
void derive_waits(Case& job);

}  // namespace inquest
