// Shared-memory transports have the kernel copy between ranks, and a bad buffer shows first as its failure.

#include <sys/uio.h>

#include <cerrno>

#include "collector/agent/process/process.h"
#include "collector/agent/process/symbols.h"

namespace inquest::agent {
namespace {

using Copy = ssize_t(pid_t, const iovec*, unsigned long, const iovec*, unsigned long, unsigned long);

constinit Next<Copy> next_read("process_vm_readv");
constinit Next<Copy> next_write("process_vm_writev");

// Crash handlers read memory this way, and must not enter the loader for that.
[[gnu::constructor]] void find_copies() {
  next_read.get();
  next_write.get();
}

ssize_t copy(Next<Copy>& next, bool writes, pid_t pid, const iovec* local, unsigned long local_count,
             const iovec* remote, unsigned long remote_count, unsigned long flags) {
  const ssize_t copied = next.get()(pid, local, local_count, remote, remote_count, flags);
  // Libraries also call this on their own process, to test an address.
  if (copied < 0 && record && pid != record->pid && local && remote && local_count > 0 && remote_count > 0) {
    record->failed_copies.push() = {errno,
                                    pid,
                                    writes ? 1 : 0,
                                    reinterpret_cast<Word>(local->iov_base),
                                    reinterpret_cast<Word>(remote->iov_base),
                                    local->iov_len,
                                    wall_time()};
  }
  return copied;
}

}  // namespace

INQUEST_EXPORT ssize_t process_vm_readv(pid_t pid, const iovec* local, unsigned long local_count,
                                        const iovec* remote, unsigned long remote_count,
                                        unsigned long flags) noexcept {
  return copy(next_read, false, pid, local, local_count, remote, remote_count, flags);
}

INQUEST_EXPORT ssize_t process_vm_writev(pid_t pid, const iovec* local, unsigned long local_count,
                                         const iovec* remote, unsigned long remote_count,
                                         unsigned long flags) noexcept {
  return copy(next_write, true, pid, local, local_count, remote, remote_count, flags);
}

}  // namespace inquest::agent
