#include "collector/agent/check/gpu_work.h"

#include "collector/agent/check/lock.h"
#include "collector/agent/check/stop.h"
#include "collector/agent/cuda/driver.h"

namespace inquest::agent {
namespace {

struct Work {
  bool pending;
  std::uint8_t pointer_count;  // zero if nothing is known of what it uses
  Word stream;
  const void* thread;
  Word function;      // of a kernel
  Range destination;  // of a copy
  std::uint64_t waits_before;
  std::array<Word, 16> pointers;  // words among a kernel's parameters that may point to GPU memory
};

struct Parameters {
  std::size_t count;
  std::array<std::uint16_t, 64> sizes;
};

constinit flight::Ring<Work, 32> works{};
constinit flight::Table<Parameters, 1U << 10> known_parameters{};
std::atomic<std::uint64_t> pending_from;  // all earlier work has ended
std::atomic<std::uint64_t> waits;
std::atomic<bool> launched_a_graph;
constinit thread_local char this_thread = 0;

// The default streams are those of the thread and its context.
bool is_in(const Work& work, Word stream) {
  return work.stream == stream && (stream > kCudaPerThreadStream || work.thread == &this_thread);
}

// How many of the latest may not have ended.
std::uint64_t recent_works(const CheckLock& lock) {
  return lock ? std::min(works.size(), works.total() - pending_from) : 0;
}

void add(Work work) {
  work.pending = true;
  work.thread = &this_thread;
  work.waits_before = waits;
  if (const CheckLock lock; lock) works.push() = work;
}

std::span<const std::uint16_t> parameter_sizes_of(Word function) {
  if (const CheckLock lock; const Parameters* known = lock ? known_parameters.find(function) : nullptr)
    return {known->sizes.data(), known->count};
  if (function == 0 || known_parameters.overflowed()) return {};
  Parameters asked{};
  asked.count = parameter_sizes(function, asked.sizes);
  const CheckLock lock;
  Parameters* known = lock ? known_parameters.insert(function) : nullptr;
  if (!known) return {};
  *known = asked;
  return {known->sizes.data(), known->count};
}

// A pointer may also be a member of a structure or a lambda.
void find_pointers(const void* const* parameters, Work& work) {
  for (const std::size_t size : parameter_sizes_of(work.function)) {
    const auto* bytes = static_cast<const char*>(*parameters++);
    for (std::size_t offset = 0; offset + sizeof(Word) <= size; offset += sizeof(Word)) {
      Word word = 0;
      std::memcpy(&word, bytes + offset, sizeof word);
      if (!may_be_gpu_memory(word)) continue;
      if (work.pointer_count == work.pointers.size()) {
        work.pointer_count = 0;
        return;
      }
      work.pointers[work.pointer_count++] = word;
    }
  }
}

bool may_write(const Work& work, Range message, const Block& block) {
  if (work.destination.end != 0) return work.destination.overlaps(message);
  return work.pointer_count == 0 ||
         std::any_of(work.pointers.begin(), work.pointers.begin() + work.pointer_count,
                     [&](Word pointer) { return block.overlaps({pointer, pointer + 1}); });
}

// The driver can only say that a stream is busy. That is this work if it is the stream's last. If more has
// followed, a wait since may have been for this very work, as when a halo is packed ahead of the interior.
std::optional<Work> suspect_for(Range message, const Block& block) {
  const CheckLock lock;
  const std::uint64_t count = recent_works(lock);
  for (std::uint64_t age = 0; age < count; ++age) {
    const Work& work = works.at_age(age);
    if (!work.pending || !is_in(work, work.stream) || !may_write(work, message, block)) continue;
    bool is_last = true;
    for (std::uint64_t later = 0; later < age; ++later) is_last &= !is_in(works.at_age(later), work.stream);
    if (is_last || work.waits_before == waits) return work;
  }
  return std::nullopt;
}

}  // namespace

void note_kernel(Word function, Word stream, const void* const* parameters) {
  Work work{.stream = stream, .function = function};
  if (parameters) find_pointers(parameters, work);
  add(work);
}

void note_copy(Range destination, Word stream) {
  add({.stream = stream, .destination = destination});
}

void note_graph(Word stream) {
  launched_a_graph = true;
  add({.stream = stream});
}

void forget_work_of(Word stream) {
  const CheckLock lock;
  const std::uint64_t count = recent_works(lock);
  for (std::uint64_t age = 0; age < count; ++age) {
    if (is_in(works.at_age(age), stream)) works.at_age(age).pending = false;
  }
}

void forget_all_work() {
  if (const CheckLock lock; lock) pending_from = works.total();
}

void note_wait() {
  waits.fetch_add(1, std::memory_order_relaxed);
}

bool has_launched_a_graph() {
  return launched_a_graph;
}

void check_gpu_work(const flight::Call& call, Range message, const Block& block) {
  if (has_warned_of(call)) return;
  while (const auto work = suspect_for(message, block)) {
    if (is_busy(work->stream)) {
      const char* name = work->function != 0 ? kernel_name(work->function) : nullptr;
      return warn_of_race(call, message.begin,
                          name                         ? name
                          : work->function != 0        ? "a kernel"
                          : work->destination.end != 0 ? "a copy"
                                                       : "a graph");
    }
    forget_work_of(work->stream);
  }
}

}  // namespace inquest::agent
