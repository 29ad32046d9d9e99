#include "analyzer/doctor/child.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <system_error>

#include "analyzer/run/job.h"
#include "collector/recorder/descriptor.h"

namespace inquest::doctor {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using recorder::Descriptor;

// For the launcher to end its ranks, and for them to be recorded.
constexpr auto kGrace = 30s;

// Unlike a pipe, it needs no reader, and a process that is left behind cannot keep us waiting.
Descriptor make_capture() {
  Descriptor file(memfd_create("output", MFD_CLOEXEC));
  if (!file) throw std::system_error(errno, std::generic_category(), "memfd_create");
  return file;
}

std::string contents(const Descriptor& file) {
  struct stat status{};
  fstat(file.get(), &status);
  std::string text(status.st_size, '\0');
  text.resize(std::max<ssize_t>(pread(file.get(), text.data(), text.size(), 0), 0));
  return text;
}

[[noreturn]] void start(const Command& command, const Settings& variables, const sigset_t& taken, int out,
                        int err) {
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  dup2(out, STDOUT_FILENO);
  dup2(err, STDERR_FILENO);
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  sigprocmask(SIG_UNBLOCK, &taken, nullptr);
  become(command, variables);
  _exit(127);
}

}  // namespace

ChildResult run_child(const Command& command, const Settings& variables, double seconds) {
  sigset_t taken;
  sigemptyset(&taken);
  std::signal(SIGCHLD, SIG_DFL);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGCHLD}) {
    // One that is ignored, as under nohup, stays so.
    if (struct sigaction action{}; sigaction(signal, nullptr, &action) == 0 && action.sa_handler != SIG_IGN)
      sigaddset(&taken, signal);
  }
  sigprocmask(SIG_BLOCK, &taken, nullptr);
  const Descriptor out = make_capture();
  const Descriptor err = make_capture();
  const pid_t pid = fork();
  if (pid < 0) throw std::system_error(errno, std::generic_category(), "fork");
  if (pid == 0) start(command, variables, taken, out.get(), err.get());

  ChildResult result;
  const auto started = Clock::now();
  std::optional<Clock::time_point> stopped;
  int interrupted_by = 0;
  while (waitpid(pid, &result.wait_status, WNOHANG) == 0) {
    constexpr timespec kTick{0, 100'000'000};
    siginfo_t signal{};
    if (sigtimedwait(&taken, &signal, &kTick) > 0 && signal.si_signo != SIGCHLD)
      interrupted_by = signal.si_signo;
    result.timed_out = std::chrono::duration<double>(Clock::now() - started).count() > seconds;
    if (!stopped && (interrupted_by != 0 || result.timed_out)) {
      stopped = Clock::now();
      kill(pid, SIGTERM);
    }
    if (stopped && Clock::now() - *stopped > kGrace) kill(pid, SIGKILL);
  }
  if (interrupted_by != 0) throw Interrupted(interrupted_by);
  result.out = contents(out);
  result.err = contents(err);
  return result;
}

}  // namespace inquest::doctor
