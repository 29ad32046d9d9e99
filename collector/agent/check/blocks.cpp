#include "collector/agent/check/blocks.h"

#include "collector/agent/check/lock.h"

namespace inquest::agent {
namespace {

constinit Ranges<Block> blocks;
std::atomic<Word> lowest_gpu_address = ~Word{0};
std::atomic<Word> highest_gpu_address;

Block* find(const CheckLock& lock, Word address) {
  return lock ? blocks.find({address, address + 1}) : nullptr;
}

}  // namespace

void add_block(const Block& block) {
  const CheckLock lock;
  if (!lock || block.begin >= block.end) return;
  blocks.insert(block);
  if (block.source == Block::Source::heap) return;
  lowest_gpu_address = std::min(lowest_gpu_address.load(), block.begin);
  highest_gpu_address = std::max(highest_gpu_address.load(), block.end);
}

void forget_block(Word address) {
  const CheckLock lock;
  if (Block* block = find(lock, address)) blocks.erase(block);
}

std::optional<Block> block_at(Word address) {
  const CheckLock lock;
  const Block* block = find(lock, address);
  return block ? std::optional(*block) : std::nullopt;
}

std::optional<Block> give_to_mpi(Word address) {
  const CheckLock lock;
  Block* block = find(lock, address);
  if (!block) return std::nullopt;
  block->given_to_mpi = true;
  return *block;
}

bool mark_freed(const Block& block, Word freed_at) {
  const CheckLock lock;
  Block* held = find(lock, block.begin);
  if (!held || held->freed) return false;
  held->freed = true;
  held->freed_at = freed_at;
  return true;
}

bool may_be_gpu_memory(Word address) {
  return address >= lowest_gpu_address.load(std::memory_order_relaxed) &&
         address < highest_gpu_address.load(std::memory_order_relaxed);
}

}  // namespace inquest::agent
