#pragma once

#include "collector/agent/process/system.h"

namespace inquest::agent {

// Guards all that the checks keep. It is not held if the thread is already inside them, as it is when they
// allocate. Take it before an MpiLock. Not signal-safe.
class CheckLock {
 public:
  [[gnu::always_inline]] CheckLock()
      : entered_(!inside && !abandoned.load(std::memory_order_relaxed)), lock_(busy, kSecond / 2, entered_) {
    if (entered_) inside = true;
    if (!lock_) abandon();
  }
  CheckLock(const CheckLock&) = delete;
  CheckLock& operator=(const CheckLock&) = delete;
  [[gnu::always_inline]] ~CheckLock() {
    if (entered_) inside = false;
  }
  explicit operator bool() const { return entered_ && lock_; }

  // Once an event has been missed, what is kept could accuse a correct program. So the checks end.
  static void abandon() { abandoned = true; }

 private:
  static inline std::atomic_flag busy;
  static inline std::atomic<bool> abandoned;
  static constinit inline thread_local bool inside = false;

  bool entered_;
  BoundedLock lock_;
};

}  // namespace inquest::agent
