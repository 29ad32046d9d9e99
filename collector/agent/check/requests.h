#pragma once

#include "collector/agent/check/blocks.h"
#include "collector/agent/check/messages.h"

// The checks that compare memory with the open requests. Thread-safe, and not signal-safe.
namespace inquest::agent {

// `own` is the receive's request, or zero.
void check_overlap(Range receive, Word own);
void note_open_receive(Range receive, Word handle);

// Before a block is freed.
void check_not_in_use(const Block& block);

}  // namespace inquest::agent
