#include <fcntl.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <csignal>
#include <cstdio>
#include <cstring>
#include <filesystem>

#include "collector/recorder/recorder.h"

namespace inquest::recorder {
namespace {

// It was started from inside a rank, and must keep nothing of it.
void leave_the_rank() {
  std::vector<int> inherited;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    inherited.push_back(std::stoi(entry.path().filename()));
  }
  for (const int descriptor : inherited) {
    if (descriptor != flight::kListenerDescriptor) close(descriptor);
  }
  for (int stream = 0; stream < flight::kListenerDescriptor; ++stream) open("/dev/null", O_RDWR);
  fcntl(flight::kListenerDescriptor, F_SETFD, FD_CLOEXEC);
  std::filesystem::current_path("/");
  umask(0077);

  // The rank's own core may be kept busy by its polling.
  cpu_set_t every_core;
  std::memset(&every_core, 0xff, sizeof every_core);
  sched_setaffinity(0, sizeof every_core, &every_core);
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);

  // Slurm sends these to every process of a step. The recorder ends when the ranks have.
  for (const int signal : {SIGTERM, SIGINT, SIGHUP, SIGUSR1, SIGUSR2, SIGPIPE, SIGXFSZ})
    std::signal(signal, SIG_IGN);
  std::signal(SIGCHLD, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
}

}  // namespace
}  // namespace inquest::recorder

int main() {
  using namespace inquest;
  int listening = 0;
  socklen_t size = sizeof listening;
  if (getsockopt(flight::kListenerDescriptor, SOL_SOCKET, SO_ACCEPTCONN, &listening, &size) != 0 ||
      listening == 0) {
    std::fputs("inquest-recorder is started by libinquest.so; see: inquest run --help\n", stderr);
    return 2;
  }
  // A probe's thread may be stuck for good, so static destructors must not run.
  try {
    recorder::leave_the_rank();
    recorder::Recorder(recorder::Descriptor(flight::kListenerDescriptor)).run();
  } catch (const std::exception&) {
    _exit(1);
  }
  _exit(0);
}
