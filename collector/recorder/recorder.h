#pragma once

#include <list>
#include <memory>
#include <optional>
#include <vector>

#include "collector/recorder/hang_watch.h"
#include "collector/recorder/inquiry.h"
#include "collector/recorder/listener.h"
#include "collector/recorder/look_out.h"

namespace inquest::recorder {

// Serves one user's one job on one node, and leaves when its last process has.
class Recorder {
 public:
  explicit Recorder(Descriptor socket) : listener_(std::move(socket)) {}

  void run();

 private:
  struct Member {
    std::unique_ptr<Client> client;
    Descriptor waiting;   // for leave to die
    bool judged = false;  // its end has been dealt with
  };

  void wait_for_news();
  void receive(Visit visit);
  Member* admit(Visit& visit);
  void judge_ends();
  void look_at_ranks(Inquiry& inquiry, bool only_in_mpi);
  [[nodiscard]] bool speaks_for_job() const { return has_first_rank_ || !has_other_nodes(); }
  void count_ranks();
  void tick();
  void record_survivors();
  void record_hang();
  void release_waiters();
  std::string take_snapshot(const std::string& request);
  [[nodiscard]] bool has_work() const;
  [[nodiscard]] bool has_other_nodes() const { return local_ranks_ < all_ranks_; }

  Listener listener_;
  std::list<Member> members_;
  std::vector<Descriptor> watchers_;
  Modules modules_;
  store::Node node_;
  std::vector<store::Probe> at_start_;
  std::optional<Inquiry> inquiry_;
  std::optional<HangWatch> hang_watch_;
  std::optional<LookOut> look_out_;
  std::int64_t ranks_ended_ = 0;
  std::int64_t local_ranks_ = 0;
  std::int64_t all_ranks_ = 0;
  bool has_first_rank_ = false;

  Clock::time_point started_ = Clock::now();
  Clock::time_point next_tick_ = started_;
  std::optional<Clock::time_point> failed_at_;
  std::optional<Clock::time_point> terminate_at_;
  std::optional<Clock::time_point> kill_at_;
  bool failure_is_out_ = false;  // the launcher may know of it, so later ends may be its doing
  bool case_announced_ = false;
};

}  // namespace inquest::recorder
