#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "collector/recorder/flag.h"
#include "collector/recorder/system.h"

namespace inquest::recorder {

// How a node learns that another has failed, before a scheduler kills the whole step with its recorders.
//
// The node of a dying rank raises a flag in the case folder, and holds the rank, so that the launcher knows
// nothing yet. A node whose ranks all wait in MPI looks for the flag, less and less often.
class LookOut {
 public:
  LookOut(const std::filesystem::path& folder, const std::string& job) : flag_(folder, "failing", job) {}

  // `progress` is any number that changes when a local process gets something done. The file system is
  // touched only if it has stood still for a while, and `all_wait`.
  bool sees_flag(std::uint64_t progress, bool all_wait);

  // Starts the hold. Only the first call counts.
  void raise();

  // Takes the flag down when the hold is over.
  bool holds();

  // Whether another node had raised the flag before this one tried to.
  [[nodiscard]] bool came_second() const { return came_second_; }

 private:
  Flag flag_;
  std::uint64_t progress_ = 0;
  Clock::time_point moved_ = Clock::now();
  Clock::time_point looked_ = moved_;
  std::optional<Clock::time_point> hold_until_;
  bool came_second_ = false;
};

}  // namespace inquest::recorder
