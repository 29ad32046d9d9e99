#include "collector/agent/process/system.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <ctime>

#include "collector/agent/flight/machine.h"

namespace inquest::agent {
namespace {

std::int64_t time_of(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return (now.tv_sec * kSecond) + now.tv_nsec;
}

}  // namespace

std::int64_t wall_time() {
  return time_of(CLOCK_REALTIME);
}

std::int64_t steady_time() {
  return time_of(CLOCK_MONOTONIC);
}

std::int64_t processor_time() {
  return time_of(CLOCK_PROCESS_CPUTIME_ID);
}

pid_t thread_id() {
  return static_cast<pid_t>(syscall(SYS_gettid));
}

// A bare system call is no cancellation point.
void sleep_for(std::int64_t nanoseconds) {
  const KeptErrno kept;
  const timespec span{nanoseconds / kSecond, nanoseconds % kSecond};
  syscall(SYS_nanosleep, &span, nullptr);
}

void BoundedLock::contend(std::int64_t timeout) {
  const auto take = [this] { return !flag_->test() && !flag_->test_and_set(std::memory_order_acquire); };
  for (int spins = 0; spins < 4000; ++spins) {
    if (take()) return;
  }
  held_ = wait_until(timeout, take);
  if (!held_) flag_ = nullptr;
}

KeptErrno::KeptErrno() : value_(errno) {}

KeptErrno::~KeptErrno() {
  errno = value_;
}

Word take_number(std::string_view& text, int base) {
  while (text.starts_with(' ') || text.starts_with('\t')) text.remove_prefix(1);
  if (text.starts_with("0x")) text.remove_prefix(2);
  Word number = 0;
  text.remove_prefix(std::from_chars(text.begin(), text.end(), number, base).ptr - text.begin());
  return number;
}

std::string_view after(std::string_view text, std::string_view marker) {
  const std::size_t found = text.find(marker);
  text.remove_prefix(found == std::string_view::npos ? text.size() : found + marker.size());
  return text;
}

std::string_view read_file(const char* path, std::span<char> buffer) {
  const int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return {};
  std::size_t size = 0;
  for (ssize_t got = 0; (got = read(file, buffer.data() + size, buffer.size() - size)) > 0;) size += got;
  close(file);
  return {buffer.data(), size};
}

std::string_view read_thread_file(pid_t tid, std::string_view name, std::span<char> buffer) {
  Line<64> path;
  path << "/proc/self/task/" << tid << "/" << name;
  return read_file(path.c_str(), buffer);
}

void tell_valgrind(Valgrind request, Word argument) {
  const std::array<Word, 6> words = {static_cast<Word>(request), argument};
  flight::valgrind_request(words.data());
}

std::string_view variable(std::string_view name) {
  for (char** entry = environ; entry && *entry; ++entry) {
    if (std::strncmp(*entry, name.begin(), name.size()) == 0 && (*entry)[name.size()] == '=') {
      return *entry + name.size() + 1;
    }
  }
  return {};
}

bool is_switched_on(std::string_view name) {
  constexpr std::array<std::string_view, 5> kOff = {"", "0", "no", "off", "false"};
  return std::ranges::count(kOff, variable(name)) == 0;
}

}  // namespace inquest::agent
