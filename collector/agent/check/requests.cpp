#include "collector/agent/check/requests.h"

#include "collector/agent/check/check.h"
#include "collector/agent/check/lock.h"
#include "collector/agent/check/stop.h"
#include "collector/agent/mpi/requests.h"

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

std::optional<Word> open_receive_in(Range range, Word own) {
  const CheckLock lock;
  while (Receive* other = lock ? receives.find(range) : nullptr) {
    if (other->handle != own && own_requests().open_serial(other->handle) == other->serial)
      return other->begin;
    // A loop receives into the same place again, and no other entry can be there too.
    if (other->begin == range.begin && other->end == range.end) break;
    receives.erase(other);
  }
  return std::nullopt;
}

// Calls `visit` for each message of each open request. Hold an MpiLock.
template <typename Visit>
void for_open_messages(Visit visit) {
  for (std::uint32_t place = 0; place < record->mpi.requests.slots_used(); ++place) {
    const auto request = record->mpi.requests.at(place);
    for (int index = 0; index < 2 && request && request->call.progress == Progress::open; ++index) {
      if (const auto message = message_of(request->call, index))
        visit(*message, request->handle, request->serial);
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

void check_overlap(Range receive, Word own) {
  if (!can_judge()) return;
  if (const auto other = open_receive_in(receive, own))
    stop(Kind::overlap, receive.begin, block_at(receive.begin), *other);
}

void note_open_receive(Range receive, Word handle) {
  constexpr std::size_t kEndedKept = 4096;
  const Receive entry{receive, handle, own_requests().open_serial(handle)};
  if (entry.serial == 0) return;
  const CheckLock lock;
  if (!lock) return;
  if (Receive* same = receives.find(entry); same && same->begin == entry.begin && same->end == entry.end) {
    *same = entry;
  } else if (receives.size() > kEndedKept + (2 * std::size_t{record->mpi.requests.slots_used()})) {
    drop_ended_receives();
  } else {
    receives.insert(entry);
  }
}

void check_not_in_use(const Block& block) {
  if (!block.given_to_mpi || !can_judge()) return;
  std::optional<Word> in_use;
  if (const MpiLock lock; lock && record->mpi.requests.count() > 0) {
    for_open_messages([&](const Message& message, Word, std::uint64_t) {
      if (surely_touched(message).overlaps(block)) in_use = message.begin;
    });
  }
  if (in_use) stop(Kind::in_use, *in_use, block);
}

}  // namespace inquest::agent
