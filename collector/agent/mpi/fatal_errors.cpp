// The ways in which an MPI ends a rank after a fatal error, each caught early.

#include <cstdlib>

#include "collector/agent/death/report.h"
#include "collector/agent/mpi/lifetime.h"
#include "collector/agent/process/process.h"
#include "collector/agent/process/symbols.h"

namespace inquest::agent {
namespace {

constinit Next<void(int)> next_exit("exit");

// Crash handlers call it, and must not enter the loader for that.
[[gnu::constructor]] void find_exit() {
  next_exit.get();
}

}  // namespace

// By the time of the last exit handler, the CUDA driver can no longer be asked about the buffers.
INQUEST_EXPORT void exit(int status) noexcept {
  const bool in_mpi =
      record && call_log && call_log->calls.newest().progress == flight::Call::Progress::in_call;
  if (in_mpi && (status & 0xff) != 0 && is_owner()) report_exit(flight::Death::Cause::exit, status);
  next_exit.get()(status);
  __builtin_unreachable();
}

// Open MPI tells its launcher before it exits, and may be stopped with the rest first.
INQUEST_EXPORT int PMIx_Abort(int status, const char* message, void* processes, std::size_t count) {
  constexpr int kNotSupported = -47;
  // With a list of processes, the caller need not be among them.
  if (record && is_owner() && count == 0) report_exit(flight::Death::Cause::exit, status);
  void* real = symbol_for(__builtin_return_address(0), "PMIx_Abort");
  return real ? call(real, status, message, processes, count) : kNotSupported;
}

}  // namespace inquest::agent
