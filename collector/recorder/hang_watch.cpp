#include "collector/recorder/hang_watch.h"

#include <fcntl.h>

#include <cstdlib>

#include "collector/recorder/descriptor.h"
#include "collector/recorder/node_file.h"

namespace inquest::recorder {
namespace {

constexpr std::string_view kMarkerPrefix = ".stalled.";

}  // namespace

HangWatch::HangWatch(const std::filesystem::path& folder, const std::string& host)
    : marker_(folder / (std::string(kMarkerPrefix) + host)) {}

bool HangWatch::hangs(std::uint64_t progress, std::int64_t local_ranks, std::int64_t all_ranks) {
  if (progress != std::exchange(progress_, progress)) {
    moved_ = Clock::now();
    withdraw();
  }
  if (!timeout_ || Clock::now() - moved_ < *timeout_) return false;
  if (local_ranks >= all_ranks) return true;
  try {
    if (!marked_) {
      make_case_folder(marker_.parent_path());
      const std::string count = std::to_string(local_ranks);
      const Descriptor file(
          open(marker_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600));
      marked_ = write(file.get(), count.data(), count.size()) > 0;
    }
    std::int64_t stalled = 0;
    for (const auto& entry : std::filesystem::directory_iterator(marker_.parent_path())) {
      if (!entry.path().filename().string().starts_with(kMarkerPrefix)) continue;
      stalled += std::strtoll(read_file(entry.path()).value_or("").c_str(), nullptr, 10);
    }
    return stalled >= all_ranks;
  } catch (const std::system_error&) {
    return false;
  }
}

void HangWatch::withdraw() {
  if (!std::exchange(marked_, false)) return;
  unlink(marker_.c_str());
  rmdir(marker_.parent_path().c_str());
}

}  // namespace inquest::recorder
