#pragma once

#include <array>
#include <cstdint>

#include "collector/agent/flight/mpi_calls.h"
#include "collector/agent/flight/table.h"

// One MPI call, as the flight record keeps it.
namespace inquest::flight {

inline constexpr std::uint32_t kLoggedThreads = 64;

// Counts allocations, frees and new handles together, so that a reused address or handle can be told from
// the one that a call was given.
using Order = std::uint32_t;

struct Side {
  Word address;
  Word datatype;
  std::int64_t count;  // for a collective, of all its blocks
  std::int32_t peer;   // or the root
  std::int32_t tag;    // for a collective, how many its communicator had seen before
};

// What a message touches, in bytes from its buffer's address, and its size.
struct Reach {
  std::int64_t begin;
  std::int64_t end;
  std::int64_t bytes;
};

struct Call {
  enum class Progress : std::uint8_t { finished, in_call, open, inactive };
  // Bits of `flags`. The first three are shifted left by one for the second side.
  static constexpr std::uint8_t kHasBuffer = 1;
  static constexpr std::uint8_t kHasReach = 4;
  static constexpr std::uint8_t kUnsized = 16;
  static constexpr std::uint8_t kFirstReceives = 64;
  static constexpr std::uint8_t kFortran = 128;

  Word site;
  Word communicator;
  Order order;
  Kind kind;
  Progress progress;
  std::uint8_t flags;
  // The second one receives. A wait has in its first where a copy of its handles is, and their count.
  std::array<Side, 2> sides;
  std::array<Reach, 2> reach;  // of a vector collective
};

}  // namespace inquest::flight
