#include "collector/recorder/look_out.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <cerrno>

#include "collector/agent/flight/rendezvous.h"
#include "collector/recorder/descriptor.h"
#include "collector/recorder/node_file.h"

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

LookOut::LookOut(std::filesystem::path folder, const std::string& job) : flag_(std::move(folder)) {
  std::uint64_t hash = 0;
  for (const char letter : job) hash = flight::mix(hash, letter);
  flag_ /= fmt::format(".failing.{:016x}", hash);
}

bool LookOut::sees_flag(std::uint64_t progress, bool all_wait) {
  const auto now = Clock::now();
  if (progress != std::exchange(progress_, progress)) looked_ = moved_ = now;
  if (!all_wait || now - looked_ < pause_after(looked_ - moved_)) return false;
  looked_ = now;
  // An NFS client remembers that a name was missing until its folder is opened.
  const auto opens = [](const std::filesystem::path& folder) {
    return static_cast<bool>(Descriptor(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)));
  };
  opens(flag_.parent_path().parent_path());
  return opens(flag_.parent_path()) && access(flag_.c_str(), F_OK) == 0;
}

void LookOut::raise() {
  if (hold_until_) return;
  // The others may have been waiting for this node for as long as it has done nothing in MPI.
  hold_until_ = Clock::now() + pause_after(Clock::now() - moved_) + kTimeToRecord;
  try {
    make_case_folder(flag_.parent_path());
  } catch (const std::system_error&) {
    hold_until_ = Clock::now();
    return;
  }
  raised_ = static_cast<bool>(Descriptor(open(flag_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)));
  came_second_ = !raised_ && errno == EEXIST;
}

bool LookOut::holds() {
  if (hold_until_ && Clock::now() < *hold_until_) return true;
  lower();
  return false;
}

void LookOut::lower() {
  if (std::exchange(raised_, false)) unlink(flag_.c_str());
}

}  // namespace inquest::recorder
