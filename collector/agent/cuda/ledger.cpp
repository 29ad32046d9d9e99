#include "collector/agent/cuda/ledger.h"

#include "collector/agent/cuda/driver.h"
#include "collector/agent/cuda/walk.h"
#include "collector/agent/process/process.h"

namespace inquest::agent {
namespace {

std::atomic_flag busy;

Word store(const Walk& walk) {
  if (flight::Trace* stored = record->cuda.traces.insert(walk.key)) *stored = walk.trace;
  return walk.key;
}

void count_bytes(const flight::Allocation& allocation, int sign) {
  if (allocation.memory != flight::Memory::pinned) {
    record->cuda.device_bytes += sign * static_cast<std::int64_t>(allocation.bytes);
  }
}

void add(const flight::Allocation& allocation) {
  auto& allocations = record->cuda.allocations;
  // A destroyed context takes its memory with it, unseen.
  if (const flight::Allocation* stale = allocations.find(allocation.address)) count_bytes(*stale, -1);
  if (flight::Allocation* stored = allocations.insert(allocation.address)) {
    *stored = allocation;
    count_bytes(allocation, 1);
  }
}

}  // namespace

void note_allocation(std::string_view call, Word address, Word bytes, flight::Memory memory, int device) {
  const Walk walk = walk_stack();
  const BoundedLock lock(busy);
  if (!lock || address == 0) return;
  flight::Allocation allocation{address, bytes, store(walk), next_order(), memory, device};
  copy_text(allocation.call, call);
  add(allocation);
}

void note_free(Word address, Word bytes) {
  if (address == 0) return;
  const Walk walk = walk_stack();
  const BoundedLock lock(busy);
  if (!lock) return;
  flight::Cuda& cuda = record->cuda;
  const Word end = address + bytes;
  do {
    const flight::Allocation* live = cuda.allocations.find(address);
    if (!live) return;
    const flight::Allocation freed = *live;
    cuda.freed.push() = {freed, store(walk), next_order()};
    count_bytes(freed, -1);
    cuda.allocations.erase(address);
    address += freed.bytes;
  } while (address < end);
}

void undo_free(Word address) {
  const BoundedLock lock(busy);
  flight::FreedAllocation& last = record->cuda.freed.newest();
  if (!lock || address == 0 || last.allocation.address != address || last.order != record->order) return;
  add(last.allocation);
  last = {};
}

Word keep_trace() {
  const Walk walk = walk_stack();
  const BoundedLock lock(busy);
  return lock ? store(walk) : 0;
}

void note_launch(Word function) {
  flight::Cuda& cuda = record->cuda;
  {
    const BoundedLock lock(busy);
    if (!lock) return;
    cuda.launches.push() = function;
    if (function == 0 || cuda.kernels.find(function) || cuda.kernels.overflowed()) return;
  }
  const Walk walk = walk_stack();
  const char* name = kernel_name(function);
  const BoundedLock lock(busy);
  if (flight::Kernel* kernel = lock ? cuda.kernels.insert(function) : nullptr) {
    kernel->trace = store(walk);
    copy_text(kernel->name, name ? name : "");
  }
}

void note_error(std::string_view call, int code, Word bytes) {
  const Walk walk = walk_stack();
  const BoundedLock lock(busy);
  if (!lock) return;
  flight::Cuda& cuda = record->cuda;
  cuda.last_error = {.code = code,
                     .trace = store(walk),
                     .bytes = bytes,
                     .launches = cuda.launches.total(),
                     .time = wall_time()};
  copy_text(cuda.last_error.call, call);
  if (cuda.first_error.code == 0) cuda.first_error = cuda.last_error;
  if (cuda.first_sticky_error.code == 0 && std::ranges::count(kCudaStickyErrors, code) > 0) {
    cuda.first_sticky_error = cuda.last_error;
    cuda.launches_before_sticky_error = cuda.launches;
  }
}

}  // namespace inquest::agent
