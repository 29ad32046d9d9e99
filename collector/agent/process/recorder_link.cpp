#include "collector/agent/process/recorder_link.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <cerrno>
#include <climits>
#include <csignal>

#include "collector/agent/flight/rendezvous.h"
#include "collector/agent/process/process.h"

namespace inquest::agent {
namespace {

constexpr std::int64_t kPublishTimeout = 15 * kSecond;

Line<PATH_MAX> recorder_path;

// The recorder gets none of the job's preloads, and nothing else that it has no use for.
char** recorder_environment() {
  static std::array<char*, 32> kept;
  std::size_t count = 0;
  for (char** entry = environ; entry && *entry && count + 1 < kept.size(); ++entry) {
    const std::string_view text(*entry);
    if (text.starts_with("INQUEST_") || text.starts_with("LD_LIBRARY_PATH=")) kept[count++] = *entry;
  }
  kept[count] = nullptr;
  return kept.data();
}

// These two share the caller's memory, as after vfork.
int become_recorder(void* listener) {
  setsid();
  const int socket = fcntl(*static_cast<int*>(listener), F_DUPFD, flight::kListenerDescriptor + 1);
  dup2(socket, flight::kListenerDescriptor);
  // Hydra waits for whoever holds a rank's output. The recorder closes the other descriptors itself.
  for (int stream = 0; stream < flight::kListenerDescriptor; ++stream) close(stream);
  const std::array<const char*, 2> arguments = {recorder_path.c_str(), nullptr};
  return execve(arguments[0], const_cast<char* const*>(arguments.data()), recorder_environment());
}

int start_and_orphan(void* listener) {
  alignas(16) static std::array<char, 16384> stack;
  // Under valgrind this is a copy of the process, in which every live block would be reported as a leak.
  tell_valgrind(Valgrind::set_option, reinterpret_cast<Word>("--leak-check=no"));
  return clone(become_recorder, stack.end(), CLONE_VM | CLONE_VFORK | SIGCHLD, listener) < 0 ? 1 : 0;
}

// The recorder is started through a child that sends no SIGCHLD, so the application's wait never sees either.
void start_recorder(int listener) {
  alignas(16) static std::array<char, 16384> stack;
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pid_t child = clone(start_and_orphan, stack.end(), CLONE_VM | CLONE_VFORK, &listener);
  // An emulator can only make children that do.
  if (child < 0 && errno == EINVAL)
    child = clone(start_and_orphan, stack.end(), CLONE_VM | CLONE_VFORK | SIGCHLD, &listener);
  if (child > 0) waitpid(child, nullptr, __WALL);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

int new_socket() {
  return socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

// Whoever binds the name starts the recorder. Connections queue until that is ready.
int try_connect(const flight::SocketAddress& address) {
  const int connection = new_socket();
  if (connect(connection, address.get(), address.size) != 0 && errno == ECONNREFUSED) {
    const int listener = new_socket();
    if (bind(listener, address.get(), address.size) == 0 && listen(listener, SOMAXCONN) == 0 &&
        connect(connection, address.get(), address.size) == 0) {
      start_recorder(listener);
    }
    close(listener);
  }
  sockaddr_un peer{};
  socklen_t size = sizeof peer;
  if (getpeername(connection, reinterpret_cast<sockaddr*>(&peer), &size) == 0 &&
      flight::trusted_peer(connection) >= 0)
    return connection;
  close(connection);
  return -1;
}

// If another user holds the job's name, this process gets a recorder of its own, and keeps to it.
int connect_to_recorder() {
  static Line<32> own_name;
  int connection = -1;
  const auto reach = [&](std::string_view name) {
    const flight::SocketAddress address(name, record->case_folder.data());
    return wait_until(kSecond, [&] { return (connection = try_connect(address)) >= 0; });
  };
  if (own_name.view().empty()) {
    if (reach(record->job.data())) return connection;
    own_name << steady_time();
  }
  reach(own_name.view());
  return connection;
}

// Returns the connection, or -1.
int greet(flight::Greeting greeting) {
  const int connection = access(recorder_path.c_str(), X_OK) == 0 ? connect_to_recorder() : -1;
  if (connection < 0) return -1;

  const int file = record_file();
  iovec body{&greeting, sizeof greeting};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof file)> control{};
  msghdr message{
      .msg_iov = &body, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
  cmsghdr* header = CMSG_FIRSTHDR(&message);
  header->cmsg_len = CMSG_LEN(sizeof file);
  header->cmsg_level = SOL_SOCKET;
  header->cmsg_type = SCM_RIGHTS;
  std::memcpy(CMSG_DATA(header), &file, sizeof file);
  // If the application has closed it, the recorder may still have it from the first greeting.
  if (file < 0) message.msg_controllen = 0;
  sendmsg(connection, &message, MSG_NOSIGNAL);
  return connection;
}

// A full or closed pipe, or a file at its size limit, must neither hold the process nor change how it ends.
void say(std::string_view line) {
  pollfd output{STDERR_FILENO, POLLOUT};
  if (poll(&output, 1, 200) != 1 || output.revents != POLLOUT) return;
  if (syscall(SYS_write, STDERR_FILENO, line.data(), line.size()) >= 0 || (errno != EPIPE && errno != EFBIG))
    return;
  sigset_t raised;
  sigemptyset(&raised);
  sigaddset(&raised, errno == EPIPE ? SIGPIPE : SIGXFSZ);
  const timespec at_once{};
  sigtimedwait(&raised, nullptr, &at_once);
}

// Prints the recorder's line, if it has one, and closes the connection. Returns whether it answered.
bool pass_on_reply(int connection, std::int64_t deadline) {
  std::array<char, PATH_MAX + 512> reply;
  pollfd waiting{connection, POLLIN};
  while (poll(&waiting, 1, 100) <= 0 && steady_time() < deadline) continue;
  const ssize_t size = recv(connection, reply.data(), reply.size(), 0);
  close(connection);
  if (size > 0 && reply[0] != '\0') say({reply.data(), static_cast<std::size_t>(size)});
  return size > 0;
}

bool adopts_orphans() {
  int subreaper = 0;
  prctl(PR_GET_CHILD_SUBREAPER, &subreaper);
  return subreaper != 0 || getpid() == 1;
}

}  // namespace

void locate_recorder() {
  Dl_info library{};
  if (dladdr(&recorder_path, &library) == 0) return;
  static std::array<char, PATH_MAX> resolved;
  std::string_view folder =
      realpath(library.dli_fname, resolved.data()) ? resolved.data() : library.dli_fname;
  folder.remove_suffix(folder.size() - (folder.rfind('/') + 1));
  recorder_path << folder << "../bin/inquest-recorder";
}

void attach_to_recorder() {
  // The recorder would become its child, and a wait for all children would never end.
  if (!adopts_orphans()) close(greet(flight::Greeting::attach));
}

const char* await_recorder() {
  const std::int64_t deadline = steady_time() + kPublishTimeout;
  // A recorder may be just leaving, or be killed while it works.
  for (int attempt = 0; attempt < 3; ++attempt) {
    const int connection = greet(flight::Greeting::dying);
    if (connection < 0) break;
    if (pass_on_reply(connection, deadline)) return nullptr;
    if (steady_time() >= deadline) return "the recorder did not answer in time";
  }
  return record_file() < 0 ? "the program closed the flight record" : "inquest-recorder could not be started";
}

void await_warning() {
  const int connection = adopts_orphans() ? -1 : greet(flight::Greeting::race);
  if (connection >= 0) pass_on_reply(connection, steady_time() + (5 * kSecond));
}

void say_not_recorded(std::string_view why) {
  Line<160> line;
  say((line << "inquest: pid " << getpid() << " was not recorded: " << why << "\n").view());
}

}  // namespace inquest::agent
