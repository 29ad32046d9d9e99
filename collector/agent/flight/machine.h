#pragma once

#include <ucontext.h>

#include <array>

#include "collector/agent/flight/table.h"

#ifndef __x86_64__
#error "The collector has not been ported to this processor"
#endif

namespace inquest::flight {

// By their DWARF numbers.
using Registers = std::array<Word, 17>;
inline constexpr int kStackPointer = 7;
inline constexpr int kProgramCounter = 16;

// A leaf function may use this much below the stack pointer.
inline constexpr Word kRedZone = 128;

enum class Access : std::int32_t { unknown, read, write, execute };

// Both are signal-safe.
inline Registers registers_of(const ucontext_t& context) {
  constexpr std::array order = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
  Registers registers;
  for (std::size_t index = 0; index < order.size(); ++index)
    registers[index] = context.uc_mcontext.gregs[order[index]];
  return registers;
}

inline Access access_of(const ucontext_t& context) {
  constexpr int kPageFault = 14;
  if (context.uc_mcontext.gregs[REG_TRAPNO] != kPageFault) return Access::unknown;
  const auto error = context.uc_mcontext.gregs[REG_ERR];
  return (error & 16) != 0 ? Access::execute : (error & 2) != 0 ? Access::write : Access::read;
}

}  // namespace inquest::flight
