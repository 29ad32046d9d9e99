#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "collector/recorder/descriptor.h"
#include "collector/recorder/snapshot.h"
#include "collector/store/sample.h"

namespace inquest::recorder {

// A process that has handed over its flight record, which stays readable after the process is gone.
class Client {
 public:
  // Null unless the file is a flight record of this build.
  static std::unique_ptr<Client> attach(pid_t pid, Descriptor file);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client();

  [[nodiscard]] pid_t pid() const { return pid_; }
  [[nodiscard]] const flight::FlightRecord& record() const { return *record_; }
  [[nodiscard]] bool is_rank() const { return record_->mpi.phase != flight::Mpi::Phase::none; }
  [[nodiscard]] bool dying() const { return record_->death.cause != flight::Death::Cause::none; }

  // Readable when the process ends; -1 on a kernel without pidfds.
  [[nodiscard]] int end_notice() const { return pidfd_.get(); }

  // Looks whether it has ended, and if so notes when, and its wait status if that can still be had.
  bool has_ended();
  [[nodiscard]] std::optional<std::int64_t> ended_at() const { return ended_at_; }
  [[nodiscard]] std::optional<int> wait_status() const { return wait_status_; }
  void send_signal(int signal);

  // Reads the agent's latest snapshot. Returns whether it was new.
  bool refresh_snapshot();
  [[nodiscard]] const Snapshot& snapshot() const { return snapshot_; }

  // Null unless the record's own table has been full.
  [[nodiscard]] std::shared_ptr<const flight::MoreAllocations> more_allocations() const;

  void begin_errand(flight::Errand errand);
  [[nodiscard]] bool errand_pending();
  void set_pointer_queries(const std::vector<Word>& addresses);

  // The logs that threads have used.
  [[nodiscard]] std::span<const flight::CallLog> call_logs() const;

  // Changes whenever an MPI or CUDA call gets something done.
  [[nodiscard]] std::uint64_t progress() const;
  [[nodiscard]] std::int64_t open_requests() const;

  // Keeps a bounded number of samples, further apart as the process gets older.
  void sample_history();
  [[nodiscard]] const std::vector<Sample>& history() const { return history_; }

 private:
  Client(pid_t pid, Descriptor file, flight::FlightRecord* record);

  pid_t pid_;
  Descriptor file_;
  Descriptor pidfd_;
  Descriptor memory_status_;
  flight::FlightRecord* record_;
  std::optional<std::int64_t> ended_at_;
  std::optional<int> wait_status_;
  Snapshot snapshot_;
  Word snapshot_end_ = 0;
  std::vector<Sample> history_;
  std::int64_t history_spacing_ = 0;
};

}  // namespace inquest::recorder
