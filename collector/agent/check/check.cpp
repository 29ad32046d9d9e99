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

flight::PointerQuery drivers_view(Word address) {
  flight::PointerQuery query{.address = address};
  ask_driver(query);
  return query;
}

bool is_surely_freed(const Block& block, Word address) {
  if (block.source == Source::heap) return true;
  // A pool keeps what is given back to it. A graph allocates again where it did when it was captured.
  if (block.source == Source::pool) return !has_launched_a_graph();
  return drivers_view(address).memory == Memory::host && host_cannot_read(address);
}

bool surely_overruns(const Message& message, const Block& block) {
  // A datatype with gaps may join two allocations, though not the device's with the host's.
  const bool ends_nowhere =
      block.memory == Memory::device && drivers_view(message.end - 1).memory == Memory::host;
  if (!message.dense || block.source == Source::piece) return ends_nowhere;
  if (block.source == Source::heap) return true;
  const flight::PointerQuery now = drivers_view(message.begin);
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
      drivers_view(message.begin).memory == Memory::device && host_cannot_read(message.begin))
    stop(Kind::unsupported, message.begin, block);
  if (!message.receives && block->source != Source::heap) check_gpu_work(call, message, *block);
}

std::array<std::optional<Message>, 2> messages_of(const flight::Call& call) {
  const MpiLock lock;
  if (!lock) return {};
  return {message_of(call, 0), message_of(call, 1)};
}

void check_messages(const flight::Call& call, Word own) {
  for (const auto& message : messages_of(call)) {
    if (!message) continue;
    check_memory(call, *message);
    if (message->receives) check_overlap(*message, own);
  }
}

// The entry stays where it is while its request is in use.
const flight::Request* open_request_of(Word handle) {
  const MpiLock lock;
  const flight::Request* request = lock ? record->mpi.requests.find(handle) : nullptr;
  return request && request->call.progress == flight::Call::Progress::open ? request : nullptr;
}

}  // namespace

constinit bool checking = false;

void check_call(const flight::Call& call) {
  check_messages(call, 0);
}

void check_opened(Word handle) {
  const flight::Request* request = open_request_of(handle);
  if (!request) return;
  for (const auto& message : messages_of(request->call)) {
    if (message && message->receives) note_open_receive(*message, handle, request->serial);
  }
}

void check_started(std::span<const Word> handles) {
  for (const Word handle : handles) {
    if (const flight::Request* request = open_request_of(handle)) check_messages(request->call, handle);
    check_opened(handle);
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
