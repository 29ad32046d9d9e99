#pragma once

#include <span>

#include "collector/agent/mpi/lifetime.h"
#include "collector/agent/mpi/objects.h"
#include "collector/agent/process/process.h"

// Keeps the record's table of open requests. Thread-safe, and not signal-safe.
namespace inquest::agent {

[[gnu::always_inline]] inline flight::Requests::Writer<MpiLock> own_requests(bool threaded = abi.threaded) {
  return {record->mpi.requests, threaded, call_log_number};
}

// Only the code for a single thread is worth a copy in each wrapper.
[[gnu::noinline]] inline void open_threaded(Word handle, const flight::Call& call, bool has_tail,
                                            flight::Call::Progress progress) {
  own_requests(true).open(handle, call, has_tail, progress);
}

[[gnu::noinline]] inline void advance_request(Word handle, flight::Call::Progress progress,
                                              std::uint64_t takeovers) {
  own_requests().advance(handle, progress, takeovers);
}

[[gnu::always_inline]] inline void open_request(const Arguments& arguments, const flight::Call& call) {
  using enum flight::Call::Progress;
  const flight::Shape& shape = arguments.shape();
  const Word handle = arguments.handle_at('q', Abi::Handle::request, 0);
  if (handle == 0 || handle == abi.null_request) return;
  if (abi.is_shared_request(handle)) return own_requests().count_complete(1);
  const bool one_side = shape.pattern == flight::Pattern::send || shape.pattern == flight::Pattern::receive;
  const auto progress = shape.persistent ? inactive : open;
  if (abi.threaded) return open_threaded(handle, call, !one_side, progress);
  own_requests(false).open(handle, call, !one_side, progress);
}

// For a request that keeps its handle.
inline void mark_request(Word handle, flight::Call::Progress progress) {
  advance_request(handle, progress, record->mpi.requests.takeovers());
}

// `before` are the handles as the call got them, and `takeovers` is from then: MPI may already have given a
// handle to another thread. Returns whether anything completed.
[[gnu::always_inline]] inline bool close_requests(const Arguments& arguments, std::span<const Word> before,
                                                  std::uint64_t takeovers) {
  using enum flight::Call::Progress;
  const flight::Shape& shape = arguments.shape();
  if (shape.has('f') && arguments.element<std::int32_t>('f', 0) == 0) return false;

  const bool listed = shape.has('i') || shape.has('o');
  const std::int64_t done =
      shape.has('i')   ? 1
      : shape.has('o') ? std::min<std::int64_t>(arguments.element<std::int32_t>('o', 0), std::ssize(before))
                       : std::ssize(before);
  for (std::int64_t each = 0; each < done; ++each) {
    const std::size_t index = listed ? arguments.element<std::int32_t>(shape.has('i') ? 'i' : 'I', each) -
                                           (arguments.fortran() ? 1 : 0)
                                     : each;
    const Word handle = index < before.size() ? before[index] : 0;
    if (handle == 0 || handle == abi.null_request) continue;
    if (abi.is_shared_request(handle)) [[unlikely]] {
      own_requests().count_complete(-1);
    } else if (arguments.handle_at('Q', Abi::Handle::request, index) == handle) [[unlikely]] {
      // A persistent request keeps its handle.
      advance_request(handle, inactive, takeovers);
    } else if (abi.threaded) [[unlikely]] {
      constexpr std::size_t kAhead = 32;
      if (!listed && index % kAhead == 0 && index + kAhead <= before.size())
        record->mpi.requests.prefetch(before.subspan(index, kAhead));
      advance_request(handle, finished, takeovers);
    } else {
      own_requests(false).advance(handle, finished, takeovers);
    }
  }
  return done > 0 || !shape.has('o');
}

}  // namespace inquest::agent
