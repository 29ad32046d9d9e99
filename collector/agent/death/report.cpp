#include "collector/agent/death/report.h"

#include <pthread.h>
#include <sys/resource.h>
#include <ucontext.h>

#include "collector/agent/death/handler.h"
#include "collector/agent/death/sampling.h"
#include "collector/agent/death/snapshot.h"
#include "collector/agent/process/process.h"
#include "collector/agent/process/recorder_link.h"

namespace inquest::agent {
namespace {

std::atomic<pid_t> reporter;
std::atomic<bool> reported;
std::atomic<bool> dies_at_once;

// The process may be dying because it ran out of descriptors, and recording takes a few.
void allow_more_descriptors() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = std::min(limit.rlim_max, limit.rlim_cur + 16);
  setrlimit(RLIMIT_NOFILE, &limit);
}

void record_death(const flight::Death& death) {
  allow_more_descriptors();
  if (const char* why_not = open_record()) return say_not_recorded(why_not);
  record->death = death;
  take_snapshot(dies_at_once ? Threads::held : Threads::sampled);
  await_recorder();
}

}  // namespace

void report_death(const flight::Death& death) {
  const KeptErrno kept;
  // No handler or cancellation may take this thread away half-way.
  sigset_t blocked;
  sigset_t before;
  sigfillset(&blocked);
  sigdelset(&blocked, sampling_signal());
  pthread_sigmask(SIG_SETMASK, &blocked, &before);
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, nullptr);

  if (pid_t none = 0; reporter.compare_exchange_strong(none, thread_id())) {
    dies_at_once = death.cause == flight::Death::Cause::signal;
    record_death(death);
    reported = true;
  } else {
    wait_for_report();
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void report_exit(flight::Death::Cause cause, int status) {
  ucontext_t context;
  getcontext(&context);
  flight::Death death{.tid = thread_id(), .time = wall_time(), .registers = flight::registers_of(context)};
  if (const flight::Death* signal = signal_in_hand(death.registers[flight::kStackPointer])) death = *signal;
  death.cause = cause;
  death.status = status;
  report_death(death);
}

void wait_for_report() {
  if (reporter == 0 || reporter == thread_id()) return;
  wait_until(20 * kSecond, [] { return reported.load(); });
  // The first signal decides how the process ends, as it would have without the agent.
  if (dies_at_once) wait_until(2 * kSecond, [] { return false; });
}

}  // namespace inquest::agent
