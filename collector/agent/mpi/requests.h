#pragma once

#include <span>

#include "collector/agent/mpi/objects.h"
#include "collector/agent/process/process.h"

// Keeps the record's table of open requests. Thread-safe, and not signal-safe. It is inline because it runs
// for every message.
namespace inquest::agent {

[[gnu::always_inline]] inline void open_request(const Arguments& arguments, const flight::Call& call) {
  const flight::Shape& shape = arguments.shape();
  const Word handle = arguments.handle_at('q', Abi::Handle::request, 0);
  flight::Mpi& mpi = record->mpi;
  const MpiLock lock;
  if (!lock || handle == 0 || handle == abi.null_request) return;
  if (abi.is_shared_request(handle)) {
    ++mpi.completed_requests;
  } else if (flight::Request* request = mpi.requests.insert(handle)) {
    const bool one_side = shape.pattern == flight::Pattern::send || shape.pattern == flight::Pattern::receive;
    std::memcpy(&request->call, &call,
                one_side ? offsetof(flight::Call, sides) + sizeof(flight::Side) : sizeof call);
    request->call.progress =
        shape.persistent ? flight::Call::Progress::inactive : flight::Call::Progress::open;
    request->serial = ++mpi.request_serial;
  }
}

// Before the call, because that is where a bad buffer crashes.
inline void start_requests(std::span<const Word> handles) {
  const MpiLock lock;
  for (const Word handle : handles) {
    flight::Request* request = lock ? record->mpi.requests.find(handle) : nullptr;
    if (request) request->call.progress = flight::Call::Progress::open;
  }
}

inline void end_request(Word handle) {
  const MpiLock lock;
  flight::Request* request = lock ? record->mpi.requests.find(handle) : nullptr;
  if (request) request->call.progress = flight::Call::Progress::inactive;
}

// `before` are the handles as the call got them, and `serial` the last request made by then: MPI may already
// have given a handle to another thread. Returns whether anything completed.
[[gnu::always_inline]] inline bool close_requests(const Arguments& arguments, std::span<const Word> before,
                                                  std::uint64_t serial) {
  const flight::Shape& shape = arguments.shape();
  if (shape.has('f') && arguments.element<std::int32_t>('f', 0) == 0) return false;
  flight::Mpi& mpi = record->mpi;
  const MpiLock lock;
  const auto close = [&](std::size_t index) __attribute__((always_inline)) {
    if (!lock || index >= before.size() || before[index] == abi.null_request) return;
    const Word handle = before[index];
    if (abi.is_shared_request(handle)) {
      --mpi.completed_requests;
      return;
    }
    // A persistent request keeps its handle.
    const bool gone = arguments.handle_at('Q', Abi::Handle::request, index) != handle;
    mpi.requests.erase_if(handle, [=](flight::Request& request) {
      if (request.serial > serial) return false;
      request.call.progress = flight::Call::Progress::inactive;
      return gone;
    });
  };
  const int base = arguments.fortran() ? 1 : 0;
  if (shape.has('i')) {
    close(arguments.element<std::int32_t>('i', 0) - base);
  } else if (shape.has('o')) {
    const std::int64_t done =
        std::min<std::int64_t>(arguments.element<std::int32_t>('o', 0), std::ssize(before));
    for (int index = 0; index < done; ++index) close(arguments.element<std::int32_t>('I', index) - base);
    return done > 0;
  } else {
    for (std::size_t index = 0; index < before.size(); ++index) close(index);
  }
  return true;
}

}  // namespace inquest::agent
