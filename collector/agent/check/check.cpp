#include "collector/agent/check/check.h"

#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>

#include "collector/agent/check/gpu_support.h"
#include "collector/agent/check/gpu_work.h"
#include "collector/agent/check/requests.h"
#include "collector/agent/check/stop.h"
#include "collector/agent/cuda/driver.h"
#include "collector/agent/mpi/requests.h"

// The list of blocks raises the suspicion, which is cheap. The driver or the kernel then confirms it, because
// memory also comes and goes unseen: with a context, a graph or a mapping.
namespace inquest::agent {
namespace {

using flight::Memory;
using Kind = flight::Violation::Kind;
using Source = Block::Source;

bool host_cannot_read(Word address) {
  const KeptErrno kept;
  char byte = 0;
  const iovec to{&byte, 1};
  const iovec from{reinterpret_cast<void*>(address), 1};
  return syscall(SYS_process_vm_readv, getpid(), &to, 1, &from, 1, 0) < 0 && errno == EFAULT;
}

bool is_surely_freed(const Block& block, Word address) {
  if (block.source == Source::heap) return true;
  // A pool keeps what is given back to it. A graph allocates again where it did when it was captured.
  if (block.source == Source::pool) return !has_launched_a_graph();
  return ask_driver(address).memory == Memory::host && host_cannot_read(address);
}

bool surely_overruns(const Message& message, const Block& block) {
  // A datatype with gaps may join two allocations, though not the device's with the host's.
  if (!message.dense || block.source == Source::piece)
    return block.memory == Memory::device && ask_driver(message.end - 1).memory == Memory::host;
  if (block.source == Source::heap) return true;
  const flight::PointerQuery now = ask_driver(message.begin);
  return now.memory == block.memory && (now.begin == block.begin || block.source == Source::pool) &&
         (now.begin + now.bytes < message.end || block.source == Source::pool);
}

void check_memory(const flight::Call& call, const Message& message) {
  const auto block = give_to_mpi(message.begin);
  if (!block) return;
  if (block->freed) {
    if (is_surely_freed(*block, message.begin)) stop(Kind::freed, message.begin, block);
    return forget_block(message.begin);
  }
  if (message.end > block->end && surely_overruns(message, *block)) stop(Kind::overrun, message.begin, block);
  if (block->memory == Memory::device && cannot_take_device_memory(call) &&
      ask_driver(message.begin).memory == Memory::device && host_cannot_read(message.begin))
    stop(Kind::unsupported, message.begin, block);
  if (!message.receives && block->source != Source::heap) check_gpu_work(call, message, *block);
}

std::optional<Message> locked_message_of(const flight::Call& call, int index) {
  if ((call.flags & flight::Call::kHasBuffer << index) == 0) return std::nullopt;
  const MpiLock lock;
  return lock ? message_of(call, index) : std::nullopt;
}

}  // namespace

constinit bool checking = false;

Receives check_call(const flight::Call& call, Word own) {
  Receives receives{};
  for (int index = 0; index < 2; ++index) {
    const auto message = locked_message_of(call, index);
    if (!message) continue;
    check_memory(call, *message);
    if (!message->receives) continue;
    receives[index] = surely_touched(*message);
    check_overlap(receives[index], own);
  }
  return receives;
}

void check_opened(Word handle, const Receives& receives) {
  for (const Range& receive : receives) {
    if (receive.end != 0) note_open_receive(receive, handle);
  }
}

void check_started(std::span<const Word> handles) {
  for (const Word handle : handles) {
    if (const auto request = own_requests().find(handle))
      check_opened(handle, check_call(request->call, handle));
  }
}

void check_gpu_free(Word address, Word bytes) {
  const Word end = address + bytes;
  for (auto block = block_at(address);
       block && block->begin == address && block->source != Source::heap && !block->freed;
       block = address < end ? block_at(address) : std::nullopt) {
    check_not_in_use(*block);
    mark_freed(*block, 0);
    address = block->end;
  }
}

}  // namespace inquest::agent
