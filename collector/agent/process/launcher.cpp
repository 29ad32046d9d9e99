// A launcher that a script starts under `inquest run` must pass the agent on as one on the command line does.
// `inquest forward` works out how. It runs as a child, so the launcher starts as it was typed if that fails.

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <csignal>
#include <cstdlib>

#include "collector/agent/flight/rendezvous.h"
#include "collector/agent/process/system.h"

namespace inquest::agent {
namespace {

constexpr std::size_t kLongestReply = 1 << 20;
constexpr int kTimeoutMilliseconds = 10'000;

struct Room {
  std::array<char, kLongestReply> reply;
  std::array<const char*, kLongestReply> words;
};

bool is_launcher(std::string_view path) {
  path.remove_prefix(path.rfind('/') + 1);
  constexpr std::array kNames = {"mpirun", "mpiexec", "orterun", "prterun", "srun", "jsrun", "flux"};
  return std::ranges::any_of(kNames, [&](const char* name) { return path.starts_with(name); });
}

// Empty unless the program wrote a whole reply in time.
std::string_view ask(const char* const* command, std::span<char> buffer) {
  std::array ends = {-1, -1};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return {};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t child = 0;
  const bool started =
      posix_spawn(&child, command[0], &actions, nullptr, const_cast<char* const*>(command), environ) == 0;
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  std::size_t size = 0;
  ssize_t got = -1;
  for (pollfd ready{ends[0], POLLIN}; started && poll(&ready, 1, kTimeoutMilliseconds) == 1; size += got) {
    got = read(ends[0], &buffer[size], buffer.size() - size);
    if (got <= 0) break;
  }
  close(ends[0]);
  if (started && got != 0) kill(child, SIGKILL);
  if (started) waitpid(child, nullptr, 0);
  std::string_view reply(buffer.data(), size);
  if (!reply.ends_with(flight::kEndOfLaunch)) return {};
  reply.remove_suffix(1);
  return reply;
}

void start_again(const char* path, std::string_view reply, Room& room) {
  const auto take = [&] {
    const char* word = reply.data();
    reply.remove_prefix(std::strlen(word) + 1);
    return word;
  };
  for (const char* setting = take(); *setting != '\0'; setting = take()) putenv(const_cast<char*>(setting));
  std::size_t count = 0;
  while (!reply.empty()) room.words[count++] = take();
  room.words[count] = nullptr;
  execv(path, const_cast<char* const*>(room.words.data()));
}

[[gnu::constructor]] void forward_through_launcher(int count, char** words) {
  if (count < 2 || static_cast<std::size_t>(count) > kLongestReply / 2 || !is_launcher(words[0])) return;
  const std::string_view forwarder = variable("INQUEST_FORWARDER");
  Line<24> own_pid;
  own_pid << getpid();
  if (forwarder.empty() || variable("INQUEST_FORWARDED") == own_pid.view()) return;
  const KeptErrno kept;
  void* memory = mmap(nullptr, sizeof(Room), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return;
  Room& room = *static_cast<Room*>(memory);
  const auto* path = reinterpret_cast<const char*>(getauxval(AT_EXECFN));
  const std::array<const char*, 3> start = {getenv("INQUEST_FORWARDER"), flight::kForwardCommand, path};
  std::copy_n(words, count, std::ranges::copy(start, room.words.begin()).out);
  const std::string_view reply = ask(room.words.data(), room.reply);
  if (reply.empty()) {
    munmap(memory, sizeof(Room));
    return;
  }
  setenv("INQUEST_FORWARDED", own_pid.c_str(), 1);
  start_again(path, reply, room);
}

}  // namespace
}  // namespace inquest::agent
