#include "collector/agent/death/report.h"

#include <pthread.h>
#include <sys/resource.h>
#include <ucontext.h>
#include <unistd.h>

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

// An overrun on the stack runs on into the environment, and a second fault would lose the first.
void drop_damaged_environment() {
  static std::atomic<std::size_t> bytes;
  const auto read_all = [] {
    for (char** entry = environ; entry && *entry; ++entry) bytes += std::strlen(*entry);
  };
  if (!attempt(read_all)) environ = nullptr;
}

// Null if all went well, else why not.
const char* record_death(const flight::Death& death) {
  allow_more_descriptors();
  drop_damaged_environment();
  if (const char* why_not = open_record()) return why_not;
  record->death = death;
  take_snapshot(dies_at_once ? Threads::held : Threads::sampled);
  return await_recorder();
}

// A process that was told to stop is a victim, and healthy jobs have helpers that exit with an error.
bool deserves_a_line(const flight::Death& death) {
  if (death.signal != 0) return death.signal != SIGTERM;
  if (death.cause == flight::Death::Cause::mpi_abort) return true;
  return (death.status & 0xff) != 0 && record &&
         (record->mpi.phase != flight::Mpi::Phase::none || record->cuda.first_sticky_error.code != 0);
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
    if (const char* why_not = record_death(death); why_not && deserves_a_line(death))
      say_not_recorded(why_not);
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
