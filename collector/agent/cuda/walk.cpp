#include "collector/agent/cuda/walk.h"

#include <unwind.h>

#include "collector/agent/flight/rendezvous.h"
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
  std::size_t depth = 0;
  Walk walk;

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

// A thread that finds them busy unwinds instead of waiting.
std::atomic_flag busy;
constinit std::array<Memo, 64> memos{};
std::size_t remembered = 0;

// The unwinder is a private, static copy.
_Unwind_Reason_Code add_frame(_Unwind_Context* context, void* data) {
  Memo& memo = *static_cast<Memo*>(data);
  const Word address = _Unwind_GetIP(context);
  memo.add_slot(_Unwind_GetCFA(context), address);
  if (inside_agent(reinterpret_cast<void*>(address))) return _URC_NO_REASON;
  memo.walk.trace[memo.depth++] = address;
  memo.walk.key = flight::mix(memo.walk.key, address) | 1;
  return memo.depth == memo.walk.trace.size() ? _URC_END_OF_STACK : _URC_NO_REASON;
}

const Memo* recall(Word frame) {
  for (std::size_t age = 0; age < std::min(remembered, memos.size()); ++age) {
    const Memo& memo = memos[(remembered - 1 - age) % memos.size()];
    if (memo.holds_at(frame)) return &memo;
  }
  return nullptr;
}

}  // namespace

[[gnu::noinline]] Walk walk_stack() {
  const auto frame = reinterpret_cast<Word>(__builtin_frame_address(0));
  if (!busy.test_and_set(std::memory_order_acquire)) {
    const Memo* known = recall(frame);
    const Walk walk = known ? known->walk : Walk{};
    busy.clear(std::memory_order_release);
    if (known) return walk;
  }
  Memo memo{.frame = frame, .walk = {.key = 1}};
  _Unwind_Backtrace(add_frame, &memo);
  if (memo.frame != 0 && memo.slot_count > 0 && !busy.test_and_set(std::memory_order_acquire)) {
    memos[remembered++ % memos.size()] = memo;
    busy.clear(std::memory_order_release);
  }
  return memo.walk;
}

}  // namespace inquest::agent
