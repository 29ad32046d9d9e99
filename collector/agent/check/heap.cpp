// The C library's allocator, wrapped only in libinquest-check.so: it tells the checks the bounds and the life
// of host buffers.

#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>

#include <cerrno>
#include <utility>

#include "collector/agent/check/check.h"
#include "collector/agent/check/lock.h"
#include "collector/agent/check/requests.h"
#include "collector/agent/cuda/ledger.h"
#include "collector/agent/process/symbols.h"

namespace inquest::agent {
namespace {

// Smaller blocks are too many to follow, and include the nodes of the list itself.
constexpr std::size_t kSmallest = 128;
static_assert(sizeof(Block) < kSmallest / 2);
// Below this size, a walk of the stack would cost more than using the memory.
constexpr std::size_t kSmallestWithStack = 64 << 10;

// Freed blocks are held back for a while. Only then is a buffer inside one surely a mistake.
constexpr std::size_t kHeldBytes = 32 << 20;
constinit std::array<Range, 16> held{};
std::size_t held_total = 0;
std::size_t held_first = 0;
std::size_t held_bytes = 0;

struct Allocator {
  decltype(&::malloc) malloc;
  decltype(&::calloc) calloc;
  decltype(&::realloc) realloc;
  decltype(&::free) free;
  decltype(&::posix_memalign) posix_memalign;
  decltype(&::aligned_alloc) aligned_alloc;
  decltype(&::memalign) memalign;
  decltype(&::malloc_usable_size) usable_size;
};
constinit Allocator next{};
constinit bool following = false;

template <typename Function>
void find(Function& function, const char* name) {
  function = reinterpret_cast<Function>(next_symbol(name));
}

// The first allocation comes before there is a second thread. The loader gets by if its own fails meanwhile.
bool is_ready() {
  static constinit bool started = false;
  if (next.free || std::exchange(started, true)) return next.free != nullptr;
  find(next.malloc, "malloc");
  find(next.calloc, "calloc");
  find(next.realloc, "realloc");
  find(next.posix_memalign, "posix_memalign");
  find(next.aligned_alloc, "aligned_alloc");
  find(next.memalign, "memalign");
  find(next.usable_size, "malloc_usable_size");
  find(next.free, "free");
  return true;
}

const void* module_of(const void* function) {
  Dl_info module{};
  return dladdr(function, &module) != 0 ? module.dli_fbase : nullptr;
}

// Blocks are followed only if both ends of their life pass here, and their sizes are to be had.
[[gnu::constructor]] void start_following() {
  const auto comes_first = [](const char* name) { return inside_agent(global_symbol(name)); };
  following =
      is_ready() && comes_first("malloc") && comes_first("realloc") && comes_first("free") &&
      module_of(reinterpret_cast<void*>(next.usable_size)) == module_of(reinterpret_cast<void*>(next.malloc));
  // Another thread may hold the lock at the time of a fork.
  pthread_atfork(nullptr, nullptr, CheckLock::abandon);
}

Word trace_of(std::size_t bytes, void* caller) {
  if (!checking || !record) return 0;
  return bytes >= kSmallestWithStack ? keep_trace() : flight::trace_key_of(reinterpret_cast<Word>(caller));
}

void* allocated(void* memory, std::size_t bytes, void* caller) {
  if (!memory || bytes < kSmallest || !following) return memory;
  const KeptErrno kept;
  const auto begin = reinterpret_cast<Word>(memory);
  Block block{{begin, begin + bytes}, Block::Source::heap};
  block.allocated_at = trace_of(bytes, caller);
  add_block(block);
  return memory;
}

std::optional<Block> block_of(void* memory) {
  if (!memory || !following || next.usable_size(memory) < kSmallest) return std::nullopt;
  const auto block = block_at(reinterpret_cast<Word>(memory));
  return block && block->begin == reinterpret_cast<Word>(memory) && block->source == Block::Source::heap
             ? block
             : std::nullopt;
}

void release(Word address) {
  forget_block(address);
  next.free(reinterpret_cast<void*>(address));
}

// The oldest block, while there is no room for one of this size; then that one is taken in.
std::optional<Word> make_room_for(Range block) {
  const CheckLock lock;
  if (!lock) return block.begin;
  const std::size_t bytes = block.end - block.begin;
  if (held_total - held_first < held.size() && held_bytes + bytes <= kHeldBytes) {
    held[held_total++ % held.size()] = block;
    held_bytes += bytes;
    return std::nullopt;
  }
  const Range oldest = held[held_first++ % held.size()];
  held_bytes -= oldest.end - oldest.begin;
  return oldest.begin;
}

void hold_back(Range block) {
  while (const auto oldest = make_room_for(block)) {
    release(*oldest);
    if (oldest == block.begin) return;
  }
}

}  // namespace

INQUEST_EXPORT void* malloc(std::size_t bytes) noexcept {
  return is_ready() ? allocated(next.malloc(bytes), bytes, __builtin_return_address(0)) : nullptr;
}

INQUEST_EXPORT void* calloc(std::size_t count, std::size_t size) noexcept {
  return is_ready() ? allocated(next.calloc(count, size), count * size, __builtin_return_address(0))
                    : nullptr;
}

INQUEST_EXPORT void* aligned_alloc(std::size_t alignment, std::size_t bytes) noexcept {
  return is_ready() ? allocated(next.aligned_alloc(alignment, bytes), bytes, __builtin_return_address(0))
                    : nullptr;
}

INQUEST_EXPORT void* memalign(std::size_t alignment, std::size_t bytes) noexcept {
  return is_ready() ? allocated(next.memalign(alignment, bytes), bytes, __builtin_return_address(0))
                    : nullptr;
}

INQUEST_EXPORT int posix_memalign(void** memory, std::size_t alignment, std::size_t bytes) noexcept {
  const int error = is_ready() ? next.posix_memalign(memory, alignment, bytes) : ENOMEM;
  if (error == 0) allocated(*memory, bytes, __builtin_return_address(0));
  return error;
}

INQUEST_EXPORT void* realloc(void* memory, std::size_t bytes) noexcept {
  if (!is_ready()) return nullptr;
  if (const auto block = block_of(memory)) {
    check_not_in_use(*block);
    forget_block(block->begin);
  }
  return allocated(next.realloc(memory, bytes), bytes, __builtin_return_address(0));
}

INQUEST_EXPORT void free(void* memory) noexcept {
  if (!is_ready()) return;
  const auto block = block_of(memory);
  if (!block) return next.free(memory);
  const KeptErrno kept;
  const std::size_t bytes = block->end - block->begin;
  check_not_in_use(*block);
  // A second free of a block that is held back is passed on, for the allocator to report.
  if (checking && bytes <= kHeldBytes && mark_freed(*block, trace_of(bytes, __builtin_return_address(0))))
    return hold_back(*block);
  if (block->freed) next.free(memory);
  release(block->begin);
}

}  // namespace inquest::agent
