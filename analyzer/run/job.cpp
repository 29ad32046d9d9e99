#include "analyzer/run/job.h"

#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdlib>

#include "analyzer/run/excerpt.h"
#include "collector/recorder/descriptor.h"
#include "collector/recorder/probes/command.h"

namespace inquest {
namespace {

using recorder::Descriptor;

constexpr std::array kPassedSignals = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU};

int checked(int result, const char* what) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), what);
  return result;
}

// One of the job's outputs, on its way to ours.
struct Relay {
  Descriptor from;
  Descriptor job_end;
  int to;

  // A terminal is relayed through one, so that the job buffers and colours its output as it would have.
  explicit Relay(int stream) : to(stream) {
    std::array ends = {-1, -1};
    termios mode{};
    winsize size{};
    const bool terminal = tcgetattr(stream, &mode) == 0 && ioctl(stream, TIOCGWINSZ, &size) == 0;
    mode.c_oflag &= ~OPOST;
    if (!terminal || openpty(ends.data(), &ends[1], nullptr, &mode, &size) != 0)
      checked(pipe(ends.data()), "pipe");
    for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
    from = Descriptor(ends[0]);
    job_end = Descriptor(ends[1]);
  }

  // Closes when either side has, so that the job gets the SIGPIPE that it would have got.
  void pump(Excerpt& excerpt) {
    std::array<char, 65536> buffer;
    const ssize_t got = read(from.get(), buffer.data(), buffer.size());
    std::string_view rest(buffer.data(), std::max<ssize_t>(got, 0));
    excerpt.add(to - STDOUT_FILENO, rest);
    while (!rest.empty()) {
      const ssize_t written = write(to, rest.data(), rest.size());
      if (written < 0 && errno != EAGAIN && errno != EINTR) break;
      if (pollfd ready{to, POLLOUT}; written < 0) poll(&ready, 1, 1000);
      rest.remove_prefix(std::max<ssize_t>(written, 0));
    }
    if (got <= 0 || (!rest.empty() && errno == EPIPE)) from = Descriptor();
  }
};

std::vector<Relay> make_relays() {
  struct stat out{};
  struct stat err{};
  const bool has_out = fstat(STDOUT_FILENO, &out) == 0;
  const bool has_err = fstat(STDERR_FILENO, &err) == 0;
  std::vector<Relay> relays;
  relays.emplace_back(STDOUT_FILENO);
  // Two streams into one file keep their order only through one relay.
  if (!has_out || !has_err || out.st_dev != err.st_dev || out.st_ino != err.st_ino)
    relays.emplace_back(STDERR_FILENO);
  return relays;
}

// Returns whether `other` is readable.
bool pump_once(std::vector<Relay>& relays, Excerpt& excerpt, int other, int timeout) {
  std::array<pollfd, 3> watched = {{{other, POLLIN}, {-1}, {-1}}};
  for (std::size_t index = 0; index < relays.size(); ++index)
    watched.at(index + 1) = {relays[index].from.get(), POLLIN};
  poll(watched.data(), watched.size(), timeout);
  for (std::size_t index = 0; index < relays.size(); ++index) {
    if (watched.at(index + 1).revents != 0) relays[index].pump(excerpt);
  }
  return watched[0].revents != 0;
}

// A process that the job left behind may go on writing. It is served by a child, and not waited for.
void drain(std::vector<Relay>& relays, Excerpt& excerpt, const sigset_t& mask) {
  const auto open = [&] {
    return std::ranges::any_of(relays, [](const Relay& relay) { return bool(relay.from); });
  };
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(300);
  // A terminal gives a little at each read, and our own output may be slow to take it.
  for (int rounds = 0; open() && (rounds < 32 || std::chrono::steady_clock::now() < deadline); ++rounds) {
    pump_once(relays, excerpt, -1, 10);
  }
  if (!open() || fork() != 0) return;
  sigprocmask(SIG_SETMASK, &mask, nullptr);
  close(STDIN_FILENO);
  while (open()) pump_once(relays, excerpt, -1, -1);
  _exit(0);
}

pid_t start(const Command& command, const Settings& variables, const std::vector<Relay>& relays,
            const sigset_t& mask, sighandler_t child_disposition) {
  std::array ends = {-1, -1};
  checked(pipe2(ends.data(), O_CLOEXEC), "pipe");
  const Descriptor report(ends[0]);
  const pid_t pid = checked(fork(), "fork");
  if (pid == 0) {
    // A SIGKILL cannot be passed on, and was meant for the job.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(relays.front().job_end.get(), STDOUT_FILENO);
    dup2(relays.back().job_end.get(), STDERR_FILENO);
    std::signal(SIGCHLD, child_disposition);
    sigprocmask(SIG_SETMASK, &mask, nullptr);
    const int error = become(command, variables);
    _exit(write(ends[1], &error, sizeof error) < 0 ? 125 : 127);
  }
  close(ends[1]);
  if (int error = 0; read(report.get(), &error, sizeof error) > 0) {
    waitpid(pid, nullptr, 0);
    throw StartError(error, std::generic_category(), command[0]);
  }
  return pid;
}

}  // namespace

int become(const Command& command, const Settings& variables) {
  for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
  execvp(command[0].c_str(), recorder::pointers_to(command).data());
  return errno;
}

JobResult run_job(const Command& command, const Settings& variables) {
  sigset_t taken;
  sigset_t before;
  sigemptyset(&taken);
  for (const int signal : kPassedSignals) sigaddset(&taken, signal);
  for (const int signal : {SIGCHLD, SIGPIPE}) sigaddset(&taken, signal);
  sigprocmask(SIG_BLOCK, &taken, &before);
  const Descriptor signals(checked(signalfd(-1, &taken, SFD_CLOEXEC), "signalfd"));

  std::vector<Relay> relays = make_relays();
  const pid_t pid = start(command, variables, relays, before, std::signal(SIGCHLD, SIG_DFL));
  for (Relay& relay : relays) relay.job_end = Descriptor();

  JobResult result;
  Excerpt excerpt;
  while (waitpid(pid, &result.wait_status, WNOHANG) == 0) {
    signalfd_siginfo signal{};
    if (!pump_once(relays, excerpt, signals.get(), -1) || read(signals.get(), &signal, sizeof signal) <= 0)
      continue;
    const auto number = static_cast<int>(signal.ssi_signo);
    if (number == SIGCHLD || number == SIGPIPE) continue;
    result.interrupted_by = number;
    // The terminal sends its signals to the job as well, and mpirun takes a second one as an order to quit at
    // once.
    if (signal.ssi_code != SI_KERNEL || number == SIGHUP) kill(pid, number);
  }
  drain(relays, excerpt, before);
  result.output = excerpt.text();
  return result;
}

}  // namespace inquest
