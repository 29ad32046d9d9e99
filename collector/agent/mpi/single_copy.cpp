// Shared-memory transports have the kernel copy between ranks, and a bad buffer shows first as its failure.

#include <sys/uio.h>

#include <cerrno>

#include "collector/agent/process/process.h"
#include "collector/agent/process/symbols.h"

namespace inquest::agent {
namespace {

using Copy = ssize_t(pid_t, const iovec*, unsigned long, const iovec*, unsigned long, unsigned long);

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
  static constinit Next<Copy> next("process_vm_readv");
  return copy(next, false, pid, local, local_count, remote, remote_count, flags);
}

INQUEST_EXPORT ssize_t process_vm_writev(pid_t pid, const iovec* local, unsigned long local_count,
                                         const iovec* remote, unsigned long remote_count,
                                         unsigned long flags) noexcept {
  static constinit Next<Copy> next("process_vm_writev");
  return copy(next, true, pid, local, local_count, remote, remote_count, flags);
}

}  // namespace inquest::agent
