#include "collector/agent/death/watcher.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <ctime>
#include <utility>

#include "collector/agent/cuda/driver.h"
#include "collector/agent/death/alternate_stack.h"
#include "collector/agent/death/exits.h"
#include "collector/agent/death/handler.h"
#include "collector/agent/death/report.h"
#include "collector/agent/death/sampling.h"
#include "collector/agent/death/snapshot.h"
#include "collector/agent/process/process.h"

namespace inquest::agent {
namespace {

constexpr std::int64_t kStuckAfter = 5 * kSecond;

std::atomic<pid_t> watcher;
std::atomic<pid_t> last_watcher;  // also once it is leaving

// A handler that computes, reads or sleeps for a time may yet end, and one under a debugger is meant to wait.
bool waits_for_ever(const HandledFault& fault) {
  const SystemCall call = system_call_of(fault.death.tid);
#ifdef SYS_pause
  const bool pauses = call.number == SYS_pause;
#else
  const bool pauses = call.number == SYS_ppoll && call.arguments[1] == 0 && call.arguments[2] == 0;
#endif
  const bool endless =
      (call.number == SYS_futex && call.arguments[3] == 0) || pauses || call.number == SYS_rt_sigsuspend;
  if (!call.blocked || !endless || !lies_on(fault.stack, call.stack_pointer)) return false;
  std::array<char, 512> buffer;
  return after(read_thread_file(fault.death.tid, "status", buffer), "TracerPid:\t").starts_with('0');
}

// A garbage collector stops threads with a protected page, and has them wait in the handler while it works.
bool may_await_collector(const flight::Death& death) {
  static std::int64_t used;
  const std::int64_t before = std::exchange(used, processor_time());
  return death.signal == SIGSEGV && death.code == SEGV_ACCERR && used - before > 20 * kMillisecond;
}

// The main thread has left by pthread_exit, and so have all others. It opens nothing, since the application
// may count on getting the lowest descriptor.
bool is_last_thread() {
  constexpr nlink_t kLinksOfTwoThreads = 4;
  struct stat status{};
  return stat("/proc/self/task", &status) == 0 && status.st_nlink == kLinksOfTwoThreads &&
         readlink("/proc/self/exe", std::array<char, 1>().data(), 1) < 0;
}

void end_if_stuck() {
  static std::int64_t fault_time;
  static std::int64_t waiting_since;
  if (record->in_handler_since == 0) return;
  HandledFault fault = last_handled_fault();
  if (may_await_collector(fault.death) || !waits_for_ever(fault) || fault.death.time != fault_time) {
    fault_time = fault.death.time;
    waiting_since = steady_time();
  } else if (steady_time() - waiting_since >= kStuckAfter) {
    fault.death.stuck = 1;
    report_death(fault.death);
    die_of(fault.death.signal);
  }
}

void* watch(void* /*argument*/) {
  last_watcher = watcher = thread_id();
  pthread_setname_np(pthread_self(), "inquest");
  for (std::uint32_t errands = 0; (errands & flight::kLeave) == 0 && !is_last_thread();) {
    const timespec tick{.tv_sec = 1};
    syscall(SYS_futex, &record->errands, FUTEX_WAIT, 0, &tick, nullptr, 0);
    errands = record->errands;
    if ((errands & (flight::kDescribe | flight::kSampleThreads)) != 0) {
      take_snapshot((errands & flight::kSampleThreads) != 0 ? Threads::sampled : Threads::none);
    }
    if ((errands & flight::kAskDriver) != 0 && !libraries_are_gone()) attempt(answer_pointer_queries);
    record->errands &= ~errands;
    end_if_stuck();
  }
  record->watched = 0;
  watcher = 0;
  return nullptr;
}

}  // namespace

void start_watcher() {
  if (record->watched.exchange(1) != 0) return;
  // The application's signals must never be delivered to this thread.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t thread;
  if (pthread_create(&thread, nullptr, watch, nullptr) == 0) {
    pthread_detach(thread);
  } else {
    record->watched = 0;
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void stop_watcher() {
  record->errands |= flight::kLeave;
  syscall(SYS_futex, &record->errands, FUTEX_WAKE, 1, nullptr, nullptr, 0);
}

void retire_watcher() {
  const KeptErrno kept;
  stop_watcher();
  wait_until(kSecond / 2, [] {
    return record->watched == 0 && syscall(SYS_tgkill, getpid(), last_watcher.load(), 0) != 0;
  });
}

pid_t watcher_id() {
  return watcher;
}

}  // namespace inquest::agent
