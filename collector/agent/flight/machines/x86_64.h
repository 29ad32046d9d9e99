#pragma once

#include <ucontext.h>

#include <array>
#include <csignal>

#include "collector/agent/flight/table.h"

// Included by machine.h, which says what each name means.
namespace inquest::flight {

inline constexpr Processor kProcessor = Processor::x86_64;

using Registers = std::array<Word, 17>;
inline constexpr int kFramePointer = 6;
inline constexpr int kStackPointer = 7;
inline constexpr int kProgramCounter = 16;
inline constexpr int kLinkRegister = kProgramCounter;  // it has none
inline constexpr int kReturnColumn = 16;

inline constexpr Word kRedZone = 128;
inline constexpr int kTrapSignal = SIGILL;
// mov $SYS_rt_sigreturn, %rax; syscall
inline constexpr std::array<std::uint8_t, 9> kSignalReturn = {0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05};
inline constexpr Word kContextOffset = 0;
inline constexpr const char* kFirstGlibc = "GLIBC_2.2.5";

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

inline Word code_address(Word address) {
  return address;
}

inline void valgrind_request(const Word* words) {
  Word result = 0;
  asm volatile("rolq $3, %%rdi; rolq $13, %%rdi; rolq $61, %%rdi; rolq $51, %%rdi; xchgq %%rbx, %%rbx"
               : "+d"(result)
               : "a"(words)
               : "cc", "memory");
}

}  // namespace inquest::flight
