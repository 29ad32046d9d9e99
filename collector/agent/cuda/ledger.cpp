#include "collector/agent/cuda/ledger.h"

#include <utility>

#include "collector/agent/cuda/driver.h"
#include "collector/agent/cuda/walk.h"
#include "collector/agent/process/process.h"

namespace inquest::agent {
namespace {

std::atomic_flag busy;

flight::MoreAllocations* more_allocations = nullptr;

void count_bytes(const flight::Allocation& allocation, int sign) {
  if (allocation.memory != flight::Memory::pinned) {
    record->cuda.device_bytes += sign * static_cast<std::int64_t>(allocation.bytes);
  }
}

flight::Allocation* find(Word address) {
  flight::Allocation* live = record->cuda.allocations.find(address);
  return live || !more_allocations ? live : more_allocations->find(address);
}

flight::Allocation* insert(Word address) {
  if (flight::Allocation* room = record->cuda.allocations.insert(address)) return room;
  if (static bool tried; !std::exchange(tried, true)) more_allocations = map_more_allocations();
  return more_allocations ? more_allocations->insert(address) : nullptr;
}

// The slot for a new allocation, which the caller fills; null if there is none.
flight::Allocation* slot_for(Word address) {
  // A destroyed context takes its memory with it, unseen.
  flight::Allocation* stale = find(address);
  if (stale) count_bytes(*stale, -1);
  return stale ? stale : insert(address);
}

}  // namespace

Word keep_trace() {
  return walk_stack([](Word key, const flight::Trace& trace) {
    const BoundedLock lock(busy);
    if (flight::Trace* stored = lock ? record->cuda.traces.insert(key) : nullptr) *stored = trace;
  });
}

void note_allocation(std::string_view call, Word address, Word bytes, flight::Memory memory, int device) {
  const Word trace = keep_trace();
  const BoundedLock lock(busy);
  flight::Allocation* slot = lock && address != 0 ? slot_for(address) : nullptr;
  if (!slot) return;
  *slot = {address, bytes, trace, next_order(), memory, device};
  copy_text(slot->call, call);
  count_bytes(*slot, 1);
}

void note_free(Word address, Word bytes) {
  if (address == 0) return;
  const Word trace = keep_trace();
  const BoundedLock lock(busy);
  if (!lock) return;
  flight::Cuda& cuda = record->cuda;
  const Word end = address + bytes;
  do {
    const flight::Allocation* live = find(address);
    if (!live) return;
    flight::FreedAllocation& freed = cuda.freed.push();
    freed.allocation = *live;
    freed.trace = trace;
    freed.order = next_order();
    count_bytes(*live, -1);
    cuda.allocations.erase(address);
    if (more_allocations) more_allocations->erase(address);
    address += freed.allocation.bytes;
  } while (address < end);
}

void undo_free(Word address) {
  const BoundedLock lock(busy);
  flight::FreedAllocation& last = record->cuda.freed.newest();
  if (!lock || address == 0 || last.allocation.address != address || last.order != record->order) return;
  if (flight::Allocation* slot = slot_for(address)) count_bytes(*slot = last.allocation, 1);
  last = {};
}

void note_launch(Word function) {
  flight::Cuda& cuda = record->cuda;
  {
    const BoundedLock lock(busy);
    if (!lock) return;
    cuda.launches.push() = function;
    if (function == 0 || cuda.kernels.find(function) || cuda.kernels.overflowed()) return;
  }
  const Word trace = keep_trace();
  const char* name = kernel_name(function);
  const BoundedLock lock(busy);
  if (flight::Kernel* kernel = lock ? cuda.kernels.insert(function) : nullptr) {
    kernel->trace = trace;
    copy_text(kernel->name, name ? name : "");
  }
}

void note_error(std::string_view call, int code, Word bytes) {
  const Word trace = keep_trace();
  const BoundedLock lock(busy);
  if (!lock) return;
  flight::Cuda& cuda = record->cuda;
  cuda.last_error = {
      .code = code, .trace = trace, .bytes = bytes, .launches = cuda.launches.total(), .time = wall_time()};
  copy_text(cuda.last_error.call, call);
  if (cuda.first_error.code == 0) cuda.first_error = cuda.last_error;
  if (cuda.first_sticky_error.code == 0 && std::ranges::count(kCudaStickyErrors, code) > 0) {
    cuda.first_sticky_error = cuda.last_error;
    cuda.launches_before_sticky_error = cuda.launches;
  }
}

}  // namespace inquest::agent
