#pragma once

#include <sys/types.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "collector/agent/flight/table.h"

// Marks what the library exports: only names that it wraps.
#define INQUEST_EXPORT extern "C" [[gnu::visibility("default")]]

// The little that the agent needs of the system. Everything here is signal-safe and never allocates.
namespace inquest::agent {

using flight::Word;

inline constexpr std::int64_t kMillisecond = 1'000'000;
inline constexpr std::int64_t kSecond = 1000 * kMillisecond;

std::int64_t wall_time();
std::int64_t steady_time();
std::int64_t processor_time();  // of all threads
pid_t thread_id();
void sleep_for(std::int64_t nanoseconds);

// Returns false if the condition is still false after the timeout.
template <typename Condition>
bool wait_until(std::int64_t timeout, Condition condition) {
  const std::int64_t start = steady_time();
  while (!condition()) {
    const std::int64_t waited = steady_time() - start;
    if (waited > timeout) return false;
    sleep_for(std::clamp(waited / 4, kMillisecond / 50, 10 * kMillisecond));
  }
  return true;
}

// Gives up after a while, since its holder may be a thread that has crashed. Test it before use.
class BoundedLock {
 public:
  explicit BoundedLock(std::atomic_flag& flag, std::int64_t timeout = kSecond / 2, bool needed = true)
      : flag_(needed ? &flag : nullptr) {
    if (needed && flag.test_and_set(std::memory_order_acquire)) contend(timeout);
  }
  BoundedLock(const BoundedLock&) = delete;
  BoundedLock& operator=(const BoundedLock&) = delete;
  ~BoundedLock() {
    if (flag_) flag_->clear(std::memory_order_release);
  }
  explicit operator bool() const { return held_; }

 private:
  void contend(std::int64_t timeout);

  std::atomic_flag* flag_;
  bool held_ = true;
};

// A wrapper must leave errno as the call that it wraps did.
class KeptErrno {
 public:
  KeptErrno();
  KeptErrno(const KeptErrno&) = delete;
  KeptErrno& operator=(const KeptErrno&) = delete;
  ~KeptErrno();

 private:
  int value_;
};

// Copies as much as fits, and ends it with a NUL.
template <std::size_t Size>
void copy_text(std::array<char, Size>& to, std::string_view text) {
  const std::size_t size = std::min(text.size(), Size - 1);
  std::copy_n(text.begin(), size, to.begin());
  to[size] = '\0';
}

// Text in a fixed buffer. What does not fit is dropped.
template <std::size_t Size>
class Line {
 public:
  Line& operator<<(std::string_view text) {
    for (const char letter : text) {
      if (size_ + 1 < Size) letters_[size_++] = letter;
    }
    letters_[size_] = '\0';
    return *this;
  }
  Line& operator<<(std::uint64_t number) {
    std::array<char, 20> digits;
    char* first = digits.end();
    do *--first = static_cast<char>('0' + (number % 10));
    while ((number /= 10) != 0);
    return *this << std::string_view(first, digits.end());
  }
  void clear() { letters_[size_ = 0] = '\0'; }

  [[nodiscard]] const char* c_str() const { return letters_.data(); }
  [[nodiscard]] std::string_view view() const { return {letters_.data(), size_}; }

 private:
  std::array<char, Size> letters_{};
  std::size_t size_ = 0;
};

// Takes a number from the front of `text`, after any blanks and "0x". Zero if there is none.
Word take_number(std::string_view& text, int base);

// What follows the first `marker`; empty if it is not there.
std::string_view after(std::string_view text, std::string_view marker);

// The start of a file, in `buffer`; empty on failure.
std::string_view read_file(const char* path, std::span<char> buffer);

// A file of /proc/self/task/<tid>/.
std::string_view read_thread_file(pid_t tid, std::string_view name, std::span<char> buffer);

// Its client requests CHANGE_ERR_DISABLEMENT and CLO_CHANGE. On a real processor they do nothing.
enum class Valgrind : Word { hush_thread = 0x1801, set_option = 0x1203 };
void tell_valgrind(Valgrind request, Word argument);

// Like getenv, which is not on the list of signal-safe functions. Empty if the variable is not set.
std::string_view variable(std::string_view name);

// Whether a variable is set, and to something other than 0, no, off or false.
bool is_switched_on(std::string_view name);

}  // namespace inquest::agent
