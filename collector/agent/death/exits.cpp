#include "collector/agent/death/exits.h"

#include <unistd.h>

#include <cstdlib>

#include "collector/agent/death/handler.h"
#include "collector/agent/death/report.h"
#include "collector/agent/death/watcher.h"
#include "collector/agent/process/process.h"
#include "collector/agent/process/symbols.h"

namespace inquest::agent {
namespace {

using flight::Death;

constinit Next<void(int)> next_exit("_exit");
constinit Next<ssize_t(int, const void*, std::size_t)> next_write("write");
std::atomic<bool> destructors_ran;
std::atomic<int> pmi_socket = -1;

void note_exit(int status) {
  if (!is_owner()) return;
  wait_for_report();
  const bool failed = (status & 0xff) != 0;
  if (!record) {
    // Any program may exit with an error. Only one that does so in the handler of a fault has crashed.
    if (failed && signal_in_hand(reinterpret_cast<Word>(__builtin_frame_address(0)))) {
      report_exit(Death::Cause::exit, status);
    }
  } else if (failed || record->mpi.phase == flight::Mpi::Phase::running) {
    report_exit(Death::Cause::exit, status);
  } else if (record->death.cause == Death::Cause::none) {
    record->death.cause = Death::Cause::clean_exit;
  }
}

[[gnu::cold]] void note_pmi_command(std::string_view command) {
  if (!record || !is_owner() || command.find("cmd=abort") == std::string_view::npos) return;
  std::string_view code = after(command, "exitcode=");
  report_exit(Death::Cause::exit, static_cast<int>(take_number(code, 10) & 0xff));
}

}  // namespace

void watch_exits() {
  next_exit.get();
  next_write.get();
  on_exit(
      [](int status, void*) {
        destructors_ran = true;
        note_exit(status);
        if (record && is_owner() && watcher_id() != thread_id()) retire_watcher();
      },
      nullptr);
}

void watch_abort_requests() {
  if (std::string_view socket = variable("PMI_FD"); !socket.empty()) {
    pmi_socket = static_cast<int>(take_number(socket, 10));
  }
}

bool libraries_are_gone() {
  return destructors_ran;
}

INQUEST_EXPORT void _exit(int status) {
  note_exit(status);
  next_exit.get()(status);
  __builtin_unreachable();
}

INQUEST_EXPORT void _Exit(int status) noexcept {
  _exit(status);
}

// After a fatal error MPICH asks its launcher to abort, and Hydra kills every rank at once. This message is
// the last sign of which rank it was.
INQUEST_EXPORT ssize_t write(int file, const void* data, std::size_t size) {
  if (file == pmi_socket.load(std::memory_order_relaxed) && file >= 0) {
    note_pmi_command({static_cast<const char*>(data), std::min<std::size_t>(size, 64)});
  }
  return next_write.get()(file, data, size);
}

}  // namespace inquest::agent
