#include "collector/recorder/probes/command.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <thread>

#include "collector/recorder/descriptor.h"

namespace inquest::recorder {
namespace {

constexpr std::size_t kMostOutput = 4 << 20;

struct Launch {
  std::vector<char*> command;
  std::vector<char*> environment;
  int output;
  int error = 0;
};

// It shares the caller's memory, as after vfork.
int become_command(void* data) {
  Launch& launch = *static_cast<Launch*>(data);
  // What posix_spawn cannot do: a command that hangs must not outlive a recorder that leaves or is killed.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  setpgid(0, 0);
  for (int signal = 1; signal < NSIG; ++signal) std::signal(signal, SIG_DFL);
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) dup2(launch.output, stream);
  execve(launch.command[0], launch.command.data(), launch.environment.data());
  launch.error = errno;
  return 1;
}

// Returns 0 or an errno.
int spawn(const std::vector<std::string>& command, const std::vector<std::string>& environment, int output,
          pid_t& pid) {
  Launch launch{pointers_to(command), pointers_to(environment), output};
  alignas(16) std::array<char, 65536> stack;
  pid = clone(become_command, stack.end(), CLONE_VM | CLONE_VFORK | SIGCHLD, &launch);
  return pid < 0 ? errno : launch.error;
}

}  // namespace

store::Probe run_command(const std::vector<std::string>& command, const std::vector<std::string>& environment,
                         Clock::time_point deadline) {
  store::Probe probe{.command = fmt::to_string(fmt::join(command, " ")), .outcome = "failed"};
  std::array ends = {-1, -1};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return probe;
  const Descriptor output(ends[0]);
  pid_t pid = 0;
  if (const int error = spawn(command, environment, Descriptor(ends[1]).get(), pid)) {
    probe.output = std::strerror(error);
    return probe;
  }

  std::array<char, 65536> buffer;
  for (bool open = true; Clock::now() < deadline;) {
    if (pollfd ready{output.get(), POLLIN}; open && poll(&ready, 1, 20) == 1) {
      const ssize_t got = read(output.get(), buffer.data(), buffer.size());
      open = got > 0;
      if (open && probe.output.size() < kMostOutput) probe.output.append(buffer.data(), got);
    } else if (int status = 0; waitpid(pid, &status, WNOHANG) == pid) {
      probe.exit_status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
      if (status == 0) probe.outcome = "ok";
      return probe;
    } else {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }
  kill(-pid, SIGKILL);
  probe.outcome = "timeout";
  return probe;
}

std::vector<char*> pointers_to(const std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(),
                         [](const std::string& word) { return const_cast<char*>(word.c_str()); });
  return pointers;
}

}  // namespace inquest::recorder
