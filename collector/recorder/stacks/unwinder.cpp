#include "collector/recorder/stacks/unwinder.h"

namespace inquest::recorder {
namespace {

using flight::kFramePointer;
using flight::kLinkRegister;
using flight::kProcessor;
using flight::kProgramCounter;
using flight::kStackPointer;
using flight::Processor;

constexpr std::size_t kInnermostFrames = 960;
constexpr std::size_t kOutermostFrames = 64;
constexpr std::size_t kMostSteps = 600'000;

template <typename Value = Word>
std::optional<Value> read(const AddressSpace& space, std::optional<Word> address, Word offset = 0) {
  Value value{};
  if (!address || !space.read(*address + offset, std::as_writable_bytes(std::span(&value, 1))))
    return std::nullopt;
  return value;
}

bool returns_from_signal(const AddressSpace& space, Word address) {
  return read<std::remove_const_t<decltype(flight::kSignalReturn)>>(space, address) == flight::kSignalReturn;
}

// The kernel's own record. Arm's vDSO has no rules that would lead to it.
std::optional<FrameState> interrupted_by_signal(const AddressSpace& space, const FrameState& frame) {
  constexpr std::size_t kUpToRegisters = offsetof(ucontext_t, uc_mcontext) + sizeof(gregset_t) + 64;
  ucontext_t context{};
  const auto stack = frame.get(kStackPointer);
  if (!stack || !space.read(*stack + flight::kContextOffset,
                            std::as_writable_bytes(std::span(&context, 1)).first(kUpToRegisters)))
    return std::nullopt;
  return FrameState{.registers = flight::registers_of(context), .known = FrameState::kAll};
}

// After a call through a bad pointer, or in a linker's stub without rules, no frame has been made.
bool was_just_called(const AddressSpace& space, Word address) {
  constexpr std::uint16_t kJumpThroughTable = 0x25ff;
  return !space.executable(address) ||
         (kProcessor == Processor::x86_64 && read<std::uint16_t>(space, address) == kJumpThroughTable);
}

FrameState undo_call(const AddressSpace& space, FrameState frame) {
  const auto link = frame.get(kLinkRegister);
  frame.set(kLinkRegister, std::nullopt);
  if (kProcessor != Processor::x86_64) {
    frame.set(kProgramCounter, link);
  } else {
    frame.set(kProgramCounter, read(space, frame.get(kStackPointer)));
    frame.registers[kStackPointer] += sizeof(Word);
  }
  return frame;
}

// For code without rules, such as a JIT compiler's.
std::optional<FrameState> follow_frame_pointer(const AddressSpace& space, const FrameState& frame) {
  constexpr Word kLargestFrame = 16 << 10;
  const auto pointer = frame.get(kFramePointer);
  const auto next = read(space, pointer);
  if (!pointer || !next || *pointer - frame.get(kStackPointer).value_or(*pointer) > kLargestFrame)
    return std::nullopt;
  // POWER keeps the return address in the caller's frame.
  const auto returns_to = kProcessor == Processor::ppc64le ? read(space, next, 16) : read(space, pointer, 8);
  if (!returns_to || *returns_to == 0) return std::nullopt;
  FrameState caller{};
  caller.set(kProgramCounter, flight::code_address(*returns_to));
  // On x86-64 the caller may use the register for something else. Elsewhere it must lead up the stack.
  if (kProcessor == Processor::x86_64 || *next > *pointer) caller.set(kFramePointer, next);
  // Arm puts the pair at the bottom of a frame, whose size is then not known.
  if (kProcessor == Processor::x86_64) caller.set(kStackPointer, *pointer + 16);
  return caller;
}

std::optional<FrameState> caller_of(const AddressSpace& space, const FrameState& frame, CodeAddress code) {
  // A call may be its function's last instruction.
  const auto [module, offset] = space.place_of(code.address - (code.is_return ? 1 : 0));
  CallFrames* rules = module && space.executable(code.address) ? module->call_frames() : nullptr;
  if (rules && rules->covers(offset)) {
    const auto caller = rules->caller(offset, frame, [&](Word address) { return read(space, address); });
    // Without a stack pointer the rules are of no use, and Arm's frame pointers are the only way on.
    if (caller || frame.get(kStackPointer)) return caller;
  } else if (!code.is_return && was_just_called(space, code.address)) {
    const FrameState caller = undo_call(space, frame);
    return caller.get(kProgramCounter).value_or(0) != 0 ? std::optional(caller) : std::nullopt;
  }
  return follow_frame_pointer(space, frame);
}

}  // namespace

bool grows_stack(const AddressSpace& space, const flight::Registers& registers) {
  // stdux rS, r1, rB
  return kProcessor == Processor::ppc64le &&
         (read<std::uint32_t>(space, registers[kProgramCounter]).value_or(0) & 0xfc1f07ff) == 0x7c01016a;
}

Unwound unwind(const AddressSpace& space, flight::ThreadState state) {
  Unwound result;
  if (state.known == 0) return result;
  FrameState thread{state.registers, state.known == ~0U ? FrameState::kAll : state.known};
  thread.set(kProgramCounter, state.registers[kProgramCounter]);
  result.frames.push_back({thread.registers[kProgramCounter], false});
  bool leaves_handler = returns_from_signal(space, result.frames.back().address);
  while (result.frames.size() < kMostSteps) {
    const auto caller = leaves_handler ? interrupted_by_signal(space, thread)
                                       : caller_of(space, thread, result.frames.back());
    if (!caller || caller->registers == thread.registers) break;
    thread = *caller;
    const Word address = thread.registers[kProgramCounter];
    const bool interrupted = leaves_handler;
    if (!interrupted && !space.executable(address)) {
      result.whole = address == 0;
      break;
    }
    leaves_handler = returns_from_signal(space, address);
    result.frames.push_back({address, !interrupted && !leaves_handler});
  }
  if (result.frames.size() > kInnermostFrames + kOutermostFrames) {
    result.frames.erase(result.frames.begin() + kInnermostFrames, result.frames.end() - kOutermostFrames);
  }
  return result;
}

}  // namespace inquest::recorder
