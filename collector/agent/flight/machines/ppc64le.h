#pragma once

#include <ucontext.h>

#include <array>
#include <csignal>

#include "collector/agent/flight/table.h"

// Included by machine.h, which says what each name means.
namespace inquest::flight {

inline constexpr Processor kProcessor = Processor::ppc64le;

using Registers = std::array<Word, 34>;
inline constexpr int kFramePointer = 1;  // each frame starts with the address of its caller's
inline constexpr int kStackPointer = 1;
inline constexpr int kProgramCounter = 32;
inline constexpr int kLinkRegister = 33;
inline constexpr int kReturnColumn = 65;

inline constexpr Word kRedZone = 512;
inline constexpr int kTrapSignal = SIGTRAP;
// addi r1, r1, 128; li r0, SYS_rt_sigreturn; sc
inline constexpr std::array<std::uint32_t, 3> kSignalReturn = {0x38210080, 0x380000ac, 0x44000002};
inline constexpr Word kContextOffset = 128;
inline constexpr const char* kFirstGlibc = "GLIBC_2.17";

inline Registers registers_of(const ucontext_t& context) {
  Registers registers;
  std::copy_n(context.uc_mcontext.gp_regs, kProgramCounter, registers.begin());
  registers[kProgramCounter] = context.uc_mcontext.gp_regs[PT_NIP];
  registers[kLinkRegister] = context.uc_mcontext.gp_regs[PT_LNK];
  return registers;
}

// By the interrupt's vector, whose low bits the kernel uses as flags.
inline Access access_of(const ucontext_t& context) {
  constexpr Word kDataStorage = 0x300;
  constexpr Word kInstructionStorage = 0x400;
  constexpr Word kInstructionSegment = 0x480;
  constexpr Word kStores = 0x02000000;
  const Word vector = context.uc_mcontext.gp_regs[PT_TRAP] & ~Word{0x1f};
  if (vector == kInstructionStorage || vector == kInstructionSegment) return Access::execute;
  if (vector != kDataStorage) return Access::unknown;
  return (context.uc_mcontext.gp_regs[PT_DSISR] & kStores) != 0 ? Access::write : Access::read;
}

inline Word code_address(Word address) {
  return address;
}

inline void valgrind_request(const Word* words) {
  asm volatile("mr 4,%0; rotldi 0,0,3; rotldi 0,0,13; rotldi 0,0,61; rotldi 0,0,51; or 1,1,1"
               :
               : "b"(words)
               : "cc", "memory", "r3", "r4");
}

}  // namespace inquest::flight
