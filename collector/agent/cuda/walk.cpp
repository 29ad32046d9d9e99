#include "collector/agent/cuda/walk.h"

#include <unwind.h>

#include "collector/agent/process/symbols.h"

namespace inquest::agent {
namespace {

using flight::Word;

// Unwinding takes longer than a pooled allocation does. So a walk is remembered with the places of its return
// addresses on the stack, and stands for as long as they all hold the same.
struct Memo {
  struct Slot {
    const Word* place;
    Word address;
  };

  Word frame = 0;  // of walk_stack; zero if this cannot be checked
  std::size_t slot_count = 0;
  std::array<Slot, 32> slots{};
  Word key = 1;

  // From the inside out, so that each slot is known to be in a live frame before it is read.
  [[nodiscard]] bool holds_at(Word here) const {
    return frame == here && std::all_of(slots.begin(), slots.begin() + slot_count,
                                        [](const Slot& slot) { return *slot.place == slot.address; });
  }

  // On x86-64 a return address lies just below the caller's frame. Where it does not, nothing is remembered.
  void add_slot(Word caller_frame, Word address) {
    if (frame == 0 || caller_frame <= frame || address == 0) return;
    const Word* place = reinterpret_cast<const Word*>(caller_frame) - 1;
    if (slot_count < slots.size() && *place == address) {
      slots[slot_count++] = {place, address};
    } else {
      frame = 0;
    }
  }
};

struct Walk {
  Memo memo;
  std::size_t depth = 0;
  flight::Trace trace{};
};

// A thread that finds them busy unwinds instead of waiting.
std::atomic_flag busy;
constinit std::array<Memo, 64> memos{};
std::size_t remembered = 0;

// The unwinder is a private, static copy.
_Unwind_Reason_Code add_frame(_Unwind_Context* context, void* data) {
  auto& [memo, depth, trace] = *static_cast<Walk*>(data);
  const Word address = _Unwind_GetIP(context);
  memo.add_slot(_Unwind_GetCFA(context), address);
  if (inside_agent(reinterpret_cast<void*>(address))) return _URC_NO_REASON;
  trace[depth++] = address;
  memo.key = flight::mix(memo.key, address) | 1;
  return depth == trace.size() ? _URC_END_OF_STACK : _URC_NO_REASON;
}

// Zero if no walk stands.
Word recall(Word frame) {
  if (busy.test_and_set(std::memory_order_acquire)) return 0;
  Word key = 0;
  for (std::size_t age = 0; key == 0 && age < std::min(remembered, memos.size()); ++age) {
    const Memo& memo = memos[(remembered - 1 - age) % memos.size()];
    if (memo.holds_at(frame)) key = memo.key;
  }
  busy.clear(std::memory_order_release);
  return key;
}

}  // namespace

[[gnu::noinline]] Word walk_stack(void (*keep)(Word, const flight::Trace&)) {
  const auto frame = reinterpret_cast<Word>(__builtin_frame_address(0));
  if (const Word key = recall(frame)) return key;
  Walk walk{.memo = {.frame = frame}};
  _Unwind_Backtrace(add_frame, &walk);
  keep(walk.memo.key, walk.trace);
  if (walk.memo.frame != 0 && walk.memo.slot_count > 0 && !busy.test_and_set(std::memory_order_acquire)) {
    memos[remembered++ % memos.size()] = walk.memo;
    busy.clear(std::memory_order_release);
  }
  return walk.memo.key;
}

}  // namespace inquest::agent
