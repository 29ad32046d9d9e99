#include "collector/recorder/hang_watch.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <utility>

namespace inquest::recorder {

HangWatch::HangWatch(std::filesystem::path folder, std::string host, std::string job)
    : folder_(std::move(folder)),
      host_(std::move(host)),
      job_(std::move(job)),
      hung_(folder_, "hung", job_) {}

bool HangWatch::hangs(std::uint64_t progress, std::int64_t local_ranks, std::int64_t all_ranks,
                      bool has_first_rank) {
  if (progress != std::exchange(progress_, progress)) {
    moved_ = Clock::now();
    withdraw();
  }
  if (!timeout_ || Clock::now() - moved_ < *timeout_) return false;
  if (local_ranks >= all_ranks) return true;
  if (Clock::now() - looked_ < kPause) return false;
  looked_ = Clock::now();
  if (!stalled_ &&
      stalled_.emplace(folder_, fmt::format("stalled.{}.{}", local_ranks, host_), job_).raise() ==
          Flag::Outcome::failed)
    stalled_.reset();
  if (!has_first_rank) return hung_.is_up();
  if (stalled_ranks() < all_ranks) return false;
  hung_.raise();
  return true;
}

std::int64_t HangWatch::stalled_ranks() const {
  const std::string start = Flag(folder_, "stalled.", job_).path().filename();
  std::int64_t ranks = 0;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder_, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (name.starts_with(start)) ranks += std::strtoll(&name[start.size()], nullptr, 10);
  }
  return ranks;
}

void HangWatch::withdraw() {
  if (!stalled_) return;
  stalled_.reset();
  rmdir(folder_.c_str());
}

}  // namespace inquest::recorder
