#pragma once

#include "collector/agent/check/blocks.h"

// The GPU work that the host has not yet waited for, to warn of a buffer that is sent too early. Thread-safe,
// and not signal-safe.
namespace inquest::agent {

// `parameters` as cuLaunchKernel takes them, or null.
void note_kernel(Word function, Word stream, const void* const* parameters);
void note_copy(Range destination, Word stream);
void note_graph(Word stream);

// Work that has ended, or whose stream may no longer be asked.
void forget_work_of(Word stream);
void forget_all_work();

// A wait whose reach is not known, such as for an event.
void note_wait();

bool has_launched_a_graph();

void check_gpu_work(const flight::Call& call, Range message, const Block& block);

}  // namespace inquest::agent
