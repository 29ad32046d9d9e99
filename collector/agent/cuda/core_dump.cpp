#include "collector/agent/cuda/core_dump.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

#include "collector/agent/cuda/driver.h"
#include "collector/agent/process/process.h"

namespace inquest::agent {
namespace {

constexpr std::string_view kVariable = "CUDA_COREDUMP_FILE=";
constexpr std::string_view kNowhere = "/dev/null";

// The environment holds this very text, so that the name can change without setenv, which is not safe once
// there are threads.
constinit Line<64> setting;

// Those with launches since the last wait.
std::array<std::atomic<Word>, 16> contexts;

bool dump_has_begun() {
  struct stat status{};
  return fstat(record->cuda.core_dump, &status) == 0 && status.st_size > 0;
}

[[gnu::constructor]] void ask_for_core_dumps() {
  // A user who has set up the driver's dumps keeps them. A file under /proc is the parent's setting.
  const std::string_view file = variable("CUDA_COREDUMP_FILE");
  const bool inherited = file == kNowhere || file.starts_with("/proc/");
  if (!is_switched_on("INQUEST_GPU_DUMP") ||
      (is_switched_on("CUDA_ENABLE_COREDUMP_ON_EXCEPTION") && !inherited))
    return;
  setting << kVariable << kNowhere;
  putenv(const_cast<char*>(setting.c_str()));
  setenv("CUDA_ENABLE_COREDUMP_ON_EXCEPTION", "1", 1);
  // Never skip_abort: with it the driver swallows the error, and the program computes on.
  setenv("CUDA_COREDUMP_GENERATION_FLAGS",
         "skip_nonrelocated_elf_images,skip_global_memory,skip_shared_memory,skip_local_memory,"
         "skip_constbank_memory",
         1);
}

}  // namespace

void prepare_core_dump() {
  static std::atomic_flag prepared;
  if (setting.view().empty() || prepared.test_and_set()) return;
  const int file = open_memory_file("inquest-gpu-dump");
  if (file < 0) return;
  record->cuda.core_dump = file;
  setting.clear();
  setting << kVariable << "/proc/" << getpid() << "/fd/" << file;
}

void note_launch_for_core_dump() {
  if (record->cuda.core_dump == 0) return;
  // Only now, so that it runs ahead of the CUDA runtime's own exit handler.
  if (static std::atomic_flag registered; !registered.test_and_set()) std::atexit(await_core_dump);
  const Word context = current_context();
  for (std::atomic<Word>& place : contexts) {
    if (Word held = 0; place.compare_exchange_strong(held, context) || held == context) return;
  }
}

void await_core_dump() {
  constexpr std::int64_t kDumpTime = 10 * kSecond;
  if (!record || contexts[0] == 0 || !is_owner()) return;
  const KeptErrno kept;
  bool sound = true;
  for (std::atomic<Word>& place : contexts) {
    if (const Word context = place.exchange(0)) sound &= still_works(context, kDumpTime);
  }
  if (wait_until(sound ? kSecond / 2 : 2 * kSecond, dump_has_begun))
    wait_until(kDumpTime, [] { return false; });
}

}  // namespace inquest::agent
