#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "collector/recorder/flag.h"
#include "collector/recorder/system.h"

namespace inquest::recorder {

// Decides that no rank of the job has made progress for INQUEST_HANG_TIMEOUT seconds.
//
// One node's ranks may idle while others work. So a stalled node that holds only part of the job raises a
// flag with its count of ranks, and takes it down if it moves again. The node of rank 0 adds them up, and
// tells the others with one more flag when the job hangs.
class HangWatch {
 public:
  static constexpr std::chrono::seconds kPause{1};  // between a stalled node's looks

  HangWatch(std::filesystem::path folder, std::string host, std::string job);
  HangWatch(const HangWatch&) = delete;
  HangWatch& operator=(const HangWatch&) = delete;
  ~HangWatch() { withdraw(); }

  // `progress` is any number that changes when a local process gets something done.
  bool hangs(std::uint64_t progress, std::int64_t local_ranks, std::int64_t all_ranks, bool has_first_rank);

 private:
  [[nodiscard]] std::int64_t stalled_ranks() const;
  void withdraw();

  std::optional<Clock::duration> timeout_ = duration_option("INQUEST_HANG_TIMEOUT");
  std::filesystem::path folder_;
  std::string host_;
  std::string job_;
  Flag hung_;
  std::optional<Flag> stalled_;
  std::uint64_t progress_ = 0;
  Clock::time_point moved_ = Clock::now();
  Clock::time_point looked_;
};

}  // namespace inquest::recorder
