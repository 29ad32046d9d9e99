#include "collector/recorder/probes/command.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <thread>

#include "collector/recorder/descriptor.h"

namespace inquest::recorder {
namespace {

constexpr std::size_t kMostOutput = 4 << 20;

std::vector<char*> pointers_to(const std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(),
                         [](const std::string& word) { return const_cast<char*>(word.c_str()); });
  return pointers;
}

// Returns 0 or an errno.
int spawn(const std::vector<std::string>& command, const std::vector<std::string>& environment, int output,
          pid_t& pid) {
  posix_spawn_file_actions_t actions;
  posix_spawnattr_t attributes;
  sigset_t all;
  sigfillset(&all);
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);
  const int error = posix_spawn(&pid, command[0].c_str(), &actions, &attributes, pointers_to(command).data(),
                                pointers_to(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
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

}  // namespace inquest::recorder
