#include "collector/recorder/look_out.h"

#include <algorithm>
#include <utility>

namespace inquest::recorder {
namespace {

using namespace std::chrono_literals;

// For a node to get to its next tick, sample its ranks and write its file.
constexpr auto kTimeToRecord = 2s;

// The time from one look to the next. The longest hold must stay below the 15 seconds that a rank will wait.
Clock::duration pause_after(Clock::duration stalled) {
  return std::clamp<Clock::duration>(stalled / 2, 1s, 8s);
}

}  // namespace

bool LookOut::sees_flag(std::uint64_t progress, bool all_wait) {
  const auto now = Clock::now();
  if (progress != std::exchange(progress_, progress)) looked_ = moved_ = now;
  if (!all_wait || now - looked_ < pause_after(looked_ - moved_)) return false;
  looked_ = now;
  return flag_.is_up();
}

void LookOut::raise() {
  if (hold_until_) return;
  const Flag::Outcome outcome = flag_.raise();
  came_second_ = outcome == Flag::Outcome::was_up;
  // The others may have been waiting for this node for as long as it has done nothing in MPI.
  if (outcome != Flag::Outcome::failed)
    hold_until_ = Clock::now() + pause_after(Clock::now() - moved_) + kTimeToRecord;
}

bool LookOut::holds() {
  if (hold_until_ && Clock::now() < *hold_until_) return true;
  flag_.lower();
  return false;
}

}  // namespace inquest::recorder
