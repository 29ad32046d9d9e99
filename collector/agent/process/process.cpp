#include "collector/agent/process/process.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "collector/agent/check/check.h"
#include "collector/agent/death/alternate_stack.h"
#include "collector/agent/death/dispositions.h"
#include "collector/agent/death/exits.h"
#include "collector/agent/death/languages.h"
#include "collector/agent/death/snapshot.h"
#include "collector/agent/death/watcher.h"
#include "collector/agent/mpi/provider.h"
#include "collector/agent/process/job.h"
#include "collector/agent/process/recorder_link.h"

namespace inquest::agent {

constinit flight::FlightRecord* record = nullptr;

namespace {

std::atomic<pid_t> owner;
std::atomic<bool> active;
int memfd = -1;
ino_t memfd_inode = 0;

// Null on failure.
void* map_part(int file, Word offset, std::size_t bytes) {
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, static_cast<off_t>(offset));
  if (memory == MAP_FAILED) return nullptr;
  madvise(memory, bytes, MADV_DONTDUMP);
  madvise(memory, bytes, MADV_NOHUGEPAGE);
  return memory;
}

[[gnu::constructor]] void on_load() {
  const KeptErrno kept;
  start();
  note_working_directory();
  locate_recorder();
  note_linked_mpi();
  watch_exits();
}

}  // namespace

void start() {
  if (pid_t none = 0; owner != 0 || !owner.compare_exchange_strong(none, getpid())) return;
  give_alternate_stack();
  take_fault_signals();
}

bool is_owner() {
  return owner == getpid();
}

Word file_size_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  return limit.rlim_cur;
}

int open_memory_file(const char* name) {
  const int first = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
  if (first < 0) return -1;
  // Low numbers are the application's, which may dup2 onto them or expect open to return them.
  int file = fcntl(first, F_DUPFD_CLOEXEC, 200);
  if (file < 0) file = fcntl(first, F_DUPFD_CLOEXEC, 3);
  close(first);
  return file;
}

const char* open_record() {
  if (record) return nullptr;
  if (file_size_limit() <= sizeof *record) return "the file size limit (ulimit -f) is too low";
  memfd = open_memory_file("inquest");
  if (memfd < 0) return "no file descriptor was free";

  struct stat status{};
  const bool has_annex = file_size_limit() / 2 >= flight::kAnnexEnd;
  const bool sized = ftruncate(memfd, has_annex ? flight::kAnnexEnd : sizeof *record) == 0 &&
                     fcntl(memfd, F_ADD_SEALS, F_SEAL_SHRINK) == 0 && fstat(memfd, &status) == 0;
  void* memory = sized ? map_part(memfd, 0, sizeof *record) : nullptr;
  if (!memory) {
    close(memfd);
    return "there was no memory for the flight record";
  }
  memfd_inode = status.st_ino;

  auto* fresh = static_cast<flight::FlightRecord*>(memory);
  fresh->version = flight::FlightRecord::kVersion;
  fresh->pid = getpid();
  fresh->has_annex = has_annex ? 1 : 0;
  fresh->started = wall_time();
  identify_job(*fresh);
  // Other threads read the pointer without a lock.
  std::atomic_thread_fence(std::memory_order_release);
  record = fresh;
  return nullptr;
}

int record_file() {
  struct stat status{};
  return fstat(memfd, &status) == 0 && status.st_ino == memfd_inode ? memfd : -1;
}

flight::MoreAllocations* map_more_allocations() {
  const KeptErrno kept;
  void* memory = record->has_annex != 0
                     ? map_part(record_file(), flight::kAnnexBegin, sizeof(flight::MoreAllocations))
                     : nullptr;
  return static_cast<flight::MoreAllocations*>(memory);
}

bool activate() {
  static std::atomic_flag activating;
  const KeptErrno kept;
  const BoundedLock lock(activating, 5 * kSecond);
  if (!lock || active.exchange(true)) return record != nullptr;
  // The child of a process that was no rank may become one.
  owner = getpid();
  take_fault_signals();
  if (open_record() != nullptr) return false;

  pthread_atfork(nullptr, nullptr, [] { record = nullptr; });
  checking = is_switched_on("INQUEST_CHECK");
  take_ending_signals();
  find_python();
  take_snapshot(Threads::none);
  start_watcher();
  attach_to_recorder();
  return true;
}

}  // namespace inquest::agent

// GCC's AddressSanitizer otherwise refuses to run behind any preloaded library.
INQUEST_EXPORT const char* __asan_default_options() {
  return "verify_asan_link_order=0";
}
