#pragma once

#include <ucontext.h>

#include <array>
#include <csignal>

#include "collector/agent/flight/table.h"

// Included by machine.h, which says what each name means.
namespace inquest::flight {

inline constexpr Processor kProcessor = Processor::aarch64;

using Registers = std::array<Word, 33>;
inline constexpr int kFramePointer = 29;
inline constexpr int kStackPointer = 31;
inline constexpr int kProgramCounter = 32;
inline constexpr int kLinkRegister = 30;
inline constexpr int kReturnColumn = 30;

inline constexpr Word kRedZone = 0;
inline constexpr int kTrapSignal = SIGTRAP;
// mov x8, #SYS_rt_sigreturn; svc #0
inline constexpr std::array<std::uint32_t, 2> kSignalReturn = {0xd2801168, 0xd4000001};
inline constexpr Word kContextOffset = sizeof(siginfo_t);
inline constexpr const char* kFirstGlibc = "GLIBC_2.17";

inline Registers registers_of(const ucontext_t& context) {
  Registers registers;
  std::copy_n(context.uc_mcontext.regs, kStackPointer, registers.begin());
  registers[kStackPointer] = context.uc_mcontext.sp;
  registers[kProgramCounter] = context.uc_mcontext.pc;
  return registers;
}

// From the exception syndrome, which is one of the records that follow the registers.
inline Access access_of(const ucontext_t& context) {
  constexpr Word kInstructionAbort = 0x20;
  constexpr Word kDataAbort = 0x24;
  constexpr Word kWrites = 1U << 6;
  constexpr Word kMaintainsCache = 1U << 8;
  const auto& records = context.uc_mcontext.__reserved;
  esr_context record{};
  for (std::size_t at = 0; at + sizeof record <= sizeof records; at += record.head.size) {
    __builtin_memcpy(&record, &records[at], sizeof record);
    if (record.head.size == 0) break;
    if (record.head.magic != ESR_MAGIC) continue;
    const Word kind = record.esr >> 26 & 0x3f;
    if (kind == kInstructionAbort) return Access::execute;
    if (kind != kDataAbort || (record.esr & kMaintainsCache) != 0) break;
    return (record.esr & kWrites) != 0 ? Access::write : Access::read;
  }
  return Access::unknown;
}

// xpaclri, which a processor without pointer authentication ignores.
inline Word code_address(Word address) {
  register Word link asm("x30") = address;
  asm("hint #7" : "+r"(link));
  return link;
}

inline void valgrind_request(const Word* words) {
  asm volatile(
      "mov x4, %0; ror x12, x12, #3; ror x12, x12, #13; ror x12, x12, #51; ror x12, x12, #61; orr x10, x10, "
      "x10"
      :
      : "r"(words)
      : "cc", "memory", "x3", "x4");
}

}  // namespace inquest::flight
