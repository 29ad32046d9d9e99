#pragma once

#include <optional>

#include "collector/agent/check/ranges.h"
#include "collector/agent/flight/flight_record.h"

// The blocks of memory whose bounds and life the checks know. Thread-safe, and not signal-safe.
namespace inquest::agent {

struct Block : Range {
  // A piece is one of several that the virtual-memory API may map end to end.
  enum class Source : std::uint8_t { heap, driver, pool, piece };

  Source source;
  bool freed = false;
  bool given_to_mpi = false;
  flight::Memory memory = flight::Memory::host;
  // Of a heap block, the keys of their traces. The ledger has the driver's.
  Word allocated_at = 0;
  Word freed_at = 0;
};

// It takes the place of whatever had its addresses.
void add_block(const Block& block);
void forget_block(Word address);

std::optional<Block> block_at(Word address);

// The same, for a buffer of an MPI call. Only such blocks are looked for among the open requests.
std::optional<Block> give_to_mpi(Word address);

// Whether there is still such a live block to mark.
bool mark_freed(const Block& block, Word freed_at);

// A quick test that lets through every address of the driver's blocks.
bool may_be_gpu_memory(Word address);

}  // namespace inquest::agent
