#pragma once

#include "collector/agent/check/blocks.h"

// What a check does with what it found. Not signal-safe.
namespace inquest::agent {

// Has the fault recorded, and ends the process with SIGABRT. `address` is the first byte of the message.
[[noreturn]] void stop(flight::Violation::Kind kind, Word address, const std::optional<Block>& block,
                       Word other_address = 0);

// Each call site gets one warning, up to as many as the record holds.
bool has_warned_of(const flight::Call& call);

// Has one line printed. The wait for it is bounded.
void warn_of_race(const flight::Call& call, Word address, std::string_view work);

}  // namespace inquest::agent
