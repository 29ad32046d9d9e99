#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "collector/recorder/system.h"

namespace inquest::recorder {

// Decides that no rank of the job has made progress for INQUEST_HANG_TIMEOUT seconds.
//
// One node's ranks may idle while others work. So a stalled node that holds only part of the job leaves its
// count of ranks in the case folder, and takes it back if it moves again; the job hangs when the counts add
// up.
class HangWatch {
 public:
  HangWatch(const std::filesystem::path& folder, const std::string& host);
  HangWatch(const HangWatch&) = delete;
  HangWatch& operator=(const HangWatch&) = delete;
  ~HangWatch() { withdraw(); }

  // `progress` is any number that changes when a local process gets something done.
  bool hangs(std::uint64_t progress, std::int64_t local_ranks, std::int64_t all_ranks);

 private:
  void withdraw();

  std::optional<Clock::duration> timeout_ = duration_option("INQUEST_HANG_TIMEOUT");
  std::filesystem::path marker_;
  bool marked_ = false;
  std::uint64_t progress_ = 0;
  Clock::time_point moved_ = Clock::now();
};

}  // namespace inquest::recorder
