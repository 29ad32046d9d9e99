#include "analyzer/run/node_files.h"

#include <chrono>
#include <set>
#include <thread>

#include "collector/store/record_file.h"

namespace inquest {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto kQuiet = 2s;
constexpr auto kLongest = 20s;

class Arrivals {
 public:
  // Returns whether a file was new.
  bool look(const fs::path& folder) {
    const std::size_t before = files_.size();
    // Opening its parent makes an NFS client forget that the folder was not there.
    std::error_code ignored;
    if (files_.empty()) static_cast<void>(fs::directory_iterator(folder.parent_path(), ignored));
    for (const auto& entry : fs::directory_iterator(folder, ignored)) {
      if (entry.path().extension() == store::kExtension && files_.insert(entry.path()).second)
        read(entry.path());
    }
    return files_.size() > before;
  }

  // Other nodes record only if a rank has ended while MPI was running.
  [[nodiscard]] bool more_may_come() const { return files_.empty() || std::ssize(ranks_) < size_; }

 private:
  void read(const fs::path& file) {
    try {
      for (const store::Process& row : store::read_record(file).processes) {
        if (row.rank) ranks_.insert(*row.rank);
        if (row.mpi_phase == "running" || row.mpi_phase == "starting") size_ = row.ranks.value_or(size_);
      }
    } catch (const store::StoreError&) {
      // The diagnosis will warn of it.
      return;
    }
  }

  std::set<fs::path> files_;
  std::set<store::Integer> ranks_;
  store::Integer size_ = 0;
};

}  // namespace

void wait_for_node_files(const fs::path& folder) {
  Arrivals arrivals;
  const auto start = Clock::now();
  for (auto latest = start;; std::this_thread::sleep_for(100ms)) {
    if (arrivals.look(folder)) latest = Clock::now();
    if (!arrivals.more_may_come() || Clock::now() - latest > kQuiet || Clock::now() - start > kLongest)
      return;
  }
}

}  // namespace inquest
