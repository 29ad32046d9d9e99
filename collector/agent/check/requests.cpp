#include "collector/agent/check/requests.h"

#include "collector/agent/check/check.h"
#include "collector/agent/check/lock.h"
#include "collector/agent/check/stop.h"

namespace inquest::agent {
namespace {

using Kind = flight::Violation::Kind;
using Progress = flight::Call::Progress;

// It stays after its request has ended, so that a wait costs nothing more.
struct Receive : Range {
  Word handle;
  std::uint64_t serial;
};

constinit Ranges<Receive> receives;
std::atomic<bool> distrusted;

bool can_judge() {
  return !distrusted.load(std::memory_order_relaxed) && record &&
         record->mpi.phase == flight::Mpi::Phase::running;
}

// Columns of one array interleave and do not overlap. Only a datatype's first byte is surely touched.
Range surely_touched(const Message& message) {
  return {message.begin, message.dense ? message.end : message.begin + 1};
}

bool is_open(const Receive& receive) {
  const flight::Request* request = record->mpi.requests.find(receive.handle);
  return request && request->serial == receive.serial && request->call.progress == Progress::open;
}

std::optional<Word> open_receive_in(Range range, Word own) {
  const CheckLock lock;
  const MpiLock mpi_lock;
  while (Receive* other = lock && mpi_lock ? receives.find(range) : nullptr) {
    if (other->handle != own && is_open(*other)) return other->begin;
    // A loop receives into the same place again, and no other entry can be there too.
    if (other->begin == range.begin && other->end == range.end) break;
    receives.erase(other);
  }
  return std::nullopt;
}

// Calls `visit` for each message of each open request. Hold an MpiLock.
template <typename Visit>
void for_open_messages(Visit visit) {
  for (const auto& [handle, next, request] : record->mpi.requests.entries()) {
    for (int index = 0; index < 2 && handle != 0 && request.call.progress == Progress::open; ++index) {
      if (const auto message = message_of(request.call, index)) visit(*message, handle, request.serial);
    }
  }
}

void drop_ended_receives() {
  const MpiLock lock;
  receives.clear();
  if (!lock) return;
  for_open_messages([](const Message& message, Word handle, std::uint64_t serial) {
    if (message.receives) receives.insert({surely_touched(message), handle, serial});
  });
}

}  // namespace

void distrust_requests() {
  distrusted = true;
}

void check_overlap(const Message& receive, Word own) {
  if (!can_judge()) return;
  if (const auto other = open_receive_in(surely_touched(receive), own))
    stop(Kind::overlap, receive.begin, block_at(receive.begin), *other);
}

void note_open_receive(const Message& receive, Word handle, std::uint64_t serial) {
  constexpr std::size_t kEndedKept = 4096;
  const Receive entry{surely_touched(receive), handle, serial};
  const CheckLock lock;
  if (!lock) return;
  if (Receive* same = receives.find(entry); same && same->begin == entry.begin && same->end == entry.end) {
    *same = entry;
  } else if (receives.size() > kEndedKept + (2 * record->mpi.requests.entries().size())) {
    drop_ended_receives();
  } else {
    receives.insert(entry);
  }
}

void check_not_in_use(const Block& block) {
  if (!block.given_to_mpi || !can_judge()) return;
  std::optional<Word> in_use;
  if (const MpiLock lock; lock && record->mpi.requests.size() > 0) {
    for_open_messages([&](const Message& message, Word, std::uint64_t) {
      if (surely_touched(message).overlaps(block)) in_use = message.begin;
    });
  }
  if (in_use) stop(Kind::in_use, *in_use, block);
}

}  // namespace inquest::agent
