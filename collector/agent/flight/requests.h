#pragma once

#include <atomic>
#include <cstddef>
#include <cstring>
#include <optional>

#include "collector/agent/flight/call.h"

namespace inquest::flight {

struct Request {
  Word handle;
  std::uint64_t serial;  // grows with each request of a thread, and with each use of a handle
  Call call;
};

// The requests that exist. An MPI uses the same handles again and again, so a handle keeps its slot when its
// request ends, and threads meet at a lock only to bring in a new one. Any thread may end any request.
// All zeros is the empty state. Reading takes no lock, and stays in bounds whatever a dying process left.
class Requests {
 public:
  using Progress = Call::Progress;
  static constexpr std::uint32_t kCapacity = 1U << 17;

  template <typename Lock>
  class Writer;

  [[nodiscard]] std::int64_t count() const { return total(&Tally::in_slots) + total(&Tally::complete); }
  [[nodiscard]] std::uint32_t slots_used() const { return handles_.entries().size(); }

  // Nothing if the slot has no request, or another thread is changing it.
  [[nodiscard]] std::optional<Request> at(std::uint32_t place) const {
    const Slot& slot = slots_[place];
    const State state = slot.state.load(std::memory_order_acquire);
    if (!state.exists()) return std::nullopt;
    Request request{handles_.entries().data()[place].key, state.serial()};
    auto* bytes = reinterpret_cast<std::byte*>(&request.call);
    std::memcpy(bytes, slot.head.data(), kHeadBytes);
    if (state.has_tail()) std::memcpy(bytes + kHeadBytes, annexes_[place].tail.data(), kTailBytes);
    request.call.progress = state.progress();
    std::atomic_thread_fence(std::memory_order_acquire);
    return slot.state.load(std::memory_order_relaxed) == state ? std::optional(request) : std::nullopt;
  }

  // Threads shuffle an MPI's pool, so that many slots are found sooner together than one after another.
  [[gnu::noinline]] void prefetch(std::span<const Word> handles) const {
    for (const Word handle : handles) __builtin_prefetch(slots_.data() + handles_.glimpse(handle), 1);
  }

  // Read it before a call that may end requests.
  [[nodiscard]] std::uint64_t takeovers() const { return takeovers_.load(std::memory_order_acquire); }

 private:
  // A send or a receive has only the head, which fills one cache line with the state.
  static constexpr std::size_t kHeadBytes = offsetof(Call, sides) + sizeof(Side);
  static constexpr std::size_t kTailBytes = sizeof(Call) - kHeadBytes;

  // `in_call` means that one thread has the slot to itself.
  struct State {
    Word bits;

    static State of(std::uint64_t serial, Progress progress, bool has_tail = false) {
      return {serial << 3 | (has_tail ? 4 : 0) | static_cast<Word>(progress)};
    }
    [[nodiscard]] State with(Progress progress) const { return of(serial(), progress, has_tail()); }
    [[nodiscard]] std::uint64_t serial() const { return bits >> 3; }
    [[nodiscard]] bool has_tail() const { return (bits & 4) != 0; }
    [[nodiscard]] Progress progress() const { return static_cast<Progress>(bits & 3); }
    [[nodiscard]] bool exists() const { return progress() >= Progress::open; }
    bool operator==(const State&) const = default;
  };

  struct alignas(64) Slot {
    std::atomic<State> state;
    std::array<std::byte, kHeadBytes> head;
  };
  static_assert(sizeof(Slot) == 64);

  struct Annex {
    std::atomic<std::uint64_t> takeover;  // the last one of this slot
    std::array<std::byte, kTailBytes> tail;
  };

  // What one thread has opened, less what it has ended.
  struct alignas(64) Tally {
    std::atomic<std::int64_t> in_slots;
    std::atomic<std::int64_t> complete;  // at once, and sharing one handle
    std::atomic<std::uint64_t> serial;
    std::atomic<std::uint32_t> last_place;
  };

  [[nodiscard]] std::int64_t total(std::atomic<std::int64_t> Tally::* field) const {
    Word sum = 0;
    for (const Tally& tally : tallies_) sum += (tally.*field).load(std::memory_order_relaxed);
    return std::clamp(static_cast<std::int64_t>(sum), std::int64_t{0}, std::int64_t{1} << 60);
  }

  std::array<Tally, kLoggedThreads + 1> tallies_;  // the last is shared by all other threads
  // How often a handle came again while its request still seemed to exist: MPI gives it away before the call
  // that ended it has returned, and some calls are not seen at all.
  std::atomic<std::uint64_t> takeovers_;
  alignas(64) std::uint32_t arrivals_until_sweep_;
  alignas(64) Table<char, kCapacity> handles_;
  std::array<Slot, kCapacity> slots_;
  std::array<Annex, kCapacity> annexes_;
};

// One thread's way to change them. A Lock is held while it lives, if it tests true. Not signal-safe.
template <typename Lock>
class Requests::Writer {
 public:
  // `thread` is the number of its call log, or kLoggedThreads.
  [[gnu::always_inline]] Writer(Requests& requests, bool threaded, std::uint32_t thread)
      : all_(requests), threaded_(threaded), thread_(threaded ? thread : 0) {}

  [[gnu::always_inline]] void open(Word handle, const Call& call, bool has_tail, Progress progress) const {
    std::atomic<std::uint64_t>& clock = all_.tallies_[thread_].serial;
    State before{};
    std::uint32_t place = 0;
    do {
      place = locate(handle, before, true);
      if (place == kNowhere) return;
    } while (!swap(place, before, before.with(Progress::in_call)));

    if (before.exists()) [[unlikely]] {
      all_.annexes_[place].takeover = ++all_.takeovers_;
    } else {
      add(&Tally::in_slots, 1);
    }
    const std::uint64_t serial = std::max(before.serial(), clock.load(std::memory_order_relaxed)) + 1;
    clock.store(serial, std::memory_order_relaxed);
    const auto* bytes = reinterpret_cast<const std::byte*>(&call);
    // In pieces, or GCC may choose a string instruction that takes longer than all the rest.
#pragma GCC unroll 7
    for (std::size_t at = 0; at < kHeadBytes; at += sizeof(Word))
      std::memcpy(&all_.slots_[place].head[at], bytes + at, sizeof(Word));
    if (has_tail) std::memcpy(all_.annexes_[place].tail.data(), bytes + kHeadBytes, kTailBytes);
    all_.slots_[place].state.store(State::of(serial, progress, has_tail), std::memory_order_release);
  }

  // For the request that had the handle when takeovers() was `since`.
  [[gnu::always_inline]] void advance(Word handle, Progress progress, std::uint64_t since) const {
    State state{};
    const std::uint32_t place = locate(handle, state, false);
    if (place == kNowhere || !state.exists()) return;
    if (all_.takeovers() != since && all_.annexes_[place].takeover > since) [[unlikely]]
      return;
    if (swap(place, state, state.with(progress)) && progress == Progress::finished) add(&Tally::in_slots, -1);
  }

  [[gnu::always_inline]] void count_complete(int change) const { add(&Tally::complete, change); }

  // Zero unless the handle's request is open.
  [[nodiscard]] std::uint64_t open_serial(Word handle) const {
    State state{};
    return locate(handle, state, false) != kNowhere && state.progress() == Progress::open ? state.serial()
                                                                                          : 0;
  }

  [[nodiscard]] std::optional<Request> find(Word handle) const {
    State state{};
    const std::uint32_t place = locate(handle, state, false);
    return place == kNowhere ? std::nullopt : all_.at(place);
  }

 private:
  static constexpr std::uint32_t kNowhere = kCapacity;

  [[gnu::always_inline]] void add(std::atomic<std::int64_t> Tally::* field, int change) const {
    std::atomic<std::int64_t>& count = all_.tallies_[thread_].*field;
    if (thread_ == kLoggedThreads) [[unlikely]] {
      count += change;
    } else {
      count.store(count.load(std::memory_order_relaxed) + change, std::memory_order_relaxed);
    }
  }

  [[gnu::always_inline]] [[nodiscard]] bool swap(std::uint32_t place, State before, State after) const {
    if (threaded_) return all_.slots_[place].state.compare_exchange_strong(before, after);
    all_.slots_[place].state.store(after, std::memory_order_relaxed);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    return true;
  }

  // An MPI's pool hands out its requests in the order in which it got them back, or the reverse. So a
  // neighbour of the last slot saves the table's buckets, which are not in the cache when there are many.
  [[gnu::always_inline]] [[nodiscard]] std::uint32_t guess(Word handle) const {
    const std::uint32_t last = all_.tallies_[thread_].last_place.load(std::memory_order_relaxed);
    if (const std::uint32_t next = (last + 1) % kCapacity; all_.handles_.has_key_at(next, handle))
      return next;
    if (last > 0 && all_.handles_.has_key_at(last - 1, handle)) return last - 1;
    return all_.handles_.glimpse(handle);
  }

  // The slot stays the handle's for as long as it has this state.
  [[gnu::always_inline]] std::uint32_t locate(Word handle, State& state, bool admit) const {
    std::uint32_t place = guess(handle);
    // A sweep may take the slot away again, but not twice in a row.
    for (int tries = 0;; ++tries) {
      if (place != kNowhere) [[likely]] {
        state = all_.slots_[place].state.load(std::memory_order_acquire);
        if (!threaded_ || (state.progress() != Progress::in_call && all_.handles_.has_key_at(place, handle)))
            [[likely]]
          break;
      }
      place = tries < 3 ? locate_locked(all_, handle, admit) : kNowhere;
      if (place == kNowhere) return kNowhere;
    }
    all_.tallies_[thread_].last_place.store(place, std::memory_order_relaxed);
    return place;
  }

  [[gnu::noinline]] static std::uint32_t locate_locked(Requests& all, Word handle, bool admit) {
    const Lock lock;
    if (!lock) return kNowhere;
    if (const auto known = all.handles_.place_of(handle); known != kNowhere || !admit) return known;
    if (all.arrivals_until_sweep_-- == 0) sweep(all);
    all.handles_.insert(handle);
    const std::uint32_t place = all.handles_.place_of(handle);
    if (place != kNowhere) {
      std::atomic<State>& state = all.slots_[place].state;
      state.store(State::of(state.load().serial() + 1, Progress::finished), std::memory_order_release);
    }
    return place;
  }

  // Frees the slots of ended requests, for an MPI whose handles do not come again.
  static void sweep(Requests& all) {
    constexpr std::uint32_t kKept = 4096;
    constexpr std::uint32_t kArrivalsBetweenLooks = 256;
    all.arrivals_until_sweep_ = kArrivalsBetweenLooks;
    const std::uint32_t held = all.handles_.size();
    const std::int64_t ended = held - all.total(&Tally::in_slots);
    const bool fills_up = held + kArrivalsBetweenLooks >= kCapacity;
    if (ended < (fills_up ? kKept / 4 : std::max(kKept, all.slots_used() / 2))) return;
    for (std::uint32_t place = 0; const auto& entry : all.handles_.entries()) {
      std::atomic<State>& state = all.slots_[place++].state;
      if (State seen = state.load(); seen.progress() == Progress::finished &&
                                     state.compare_exchange_strong(seen, seen.with(Progress::in_call)))
        all.handles_.erase(entry.key);
    }
  }

  Requests& all_;
  bool threaded_;
  std::uint32_t thread_;
};

}  // namespace inquest::flight
