#include "collector/agent/cuda/ledger.h"

#include <unwind.h>

#include "collector/agent/cuda/driver.h"
#include "collector/agent/flight/rendezvous.h"
#include "collector/agent/process/process.h"
#include "collector/agent/process/symbols.h"

namespace inquest::agent {
namespace {

std::atomic_flag busy;

// The caller is several frames inside the CUDA runtime, so a return address alone would not do. The unwinder
// is a private, static copy. It takes the loader's lock, so never walk while holding `busy`.
struct Walk {
  flight::Trace trace{};
  std::size_t size = 0;
  Word key = 1;

  Walk() {
    _Unwind_Backtrace(
        [](_Unwind_Context* context, void* data) {
          Walk& walk = *static_cast<Walk*>(data);
          const Word address = _Unwind_GetIP(context);
          if (inside_agent(reinterpret_cast<void*>(address))) return _URC_NO_REASON;
          walk.trace[walk.size++] = address;
          walk.key = flight::mix(walk.key, address) | 1;
          return walk.size == walk.trace.size() ? _URC_END_OF_STACK : _URC_NO_REASON;
        },
        this);
  }

  [[nodiscard]] Word store() const {
    if (flight::Trace* stored = record->cuda.traces.insert(key)) *stored = trace;
    return key;
  }
};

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
  const Walk walk;
  const BoundedLock lock(busy);
  if (!lock || address == 0) return;
  flight::Allocation allocation{address, bytes, walk.store(), next_order(), memory, device};
  copy_text(allocation.call, call);
  add(allocation);
}

void note_free(Word address, Word bytes) {
  if (address == 0) return;
  const Walk walk;
  const BoundedLock lock(busy);
  if (!lock) return;
  flight::Cuda& cuda = record->cuda;
  const Word end = address + bytes;
  do {
    const flight::Allocation* live = cuda.allocations.find(address);
    if (!live) return;
    const flight::Allocation freed = *live;
    cuda.freed.push() = {freed, walk.store(), next_order()};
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
  const Walk walk;
  const BoundedLock lock(busy);
  return lock ? walk.store() : 0;
}

void note_launch(Word function) {
  flight::Cuda& cuda = record->cuda;
  {
    const BoundedLock lock(busy);
    if (!lock) return;
    cuda.launches.push() = function;
    if (function == 0 || cuda.kernels.find(function) || cuda.kernels.overflowed()) return;
  }
  const Walk walk;
  const char* name = kernel_name(function);
  const BoundedLock lock(busy);
  if (flight::Kernel* kernel = lock ? cuda.kernels.insert(function) : nullptr) {
    kernel->trace = walk.store();
    copy_text(kernel->name, name ? name : "");
  }
}

void note_error(std::string_view call, int code, Word bytes) {
  const Walk walk;
  const BoundedLock lock(busy);
  if (!lock) return;
  flight::Cuda& cuda = record->cuda;
  cuda.last_error = {.code = code,
                     .trace = walk.store(),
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
