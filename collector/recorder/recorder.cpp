#include "collector/recorder/recorder.h"

#include <fmt/format.h>
#include <poll.h>

#include <csignal>
#include <cstdlib>
#include <thread>

#include "collector/recorder/failure.h"
#include "collector/recorder/node_row.h"
#include "collector/recorder/probes/node_state.h"
#include "collector/recorder/spool/limits.h"
#include "collector/recorder/spool/spool.h"
#include "collector/store/shell_quote.h"

namespace inquest::recorder {
namespace {

using namespace std::chrono_literals;

// How long a dying rank is held for the probes. Slurm may kill the recorder as soon as the rank has gone.
constexpr auto kProbeGrace = 1500ms;
constexpr auto kKillGrace = 5s;
// For the other nodes to notice a hang and record it, before the launcher ends their ranks.
constexpr auto kOtherNodesGrace = HangWatch::kPause + 1500ms;

bool in_mpi(const Client& client) {
  return client.is_rank() && client.record().mpi.phase != flight::Mpi::Phase::finalized;
}

// MPI_Init does not count: every rank of a large and healthy job spends a long time in it.
bool waits_in_mpi(const Client& client) {
  return client.record().mpi.phase == flight::Mpi::Phase::running &&
         std::ranges::any_of(client.call_logs(), [](const flight::CallLog& log) {
           return log.calls.total() > 0 && log.calls.at_age(0).progress == flight::Call::Progress::in_call;
         });
}

// A module that was loaded since the last snapshot could not be named if the process were killed now.
bool calls_from_unknown_code(const Client& client) {
  return std::ranges::any_of(client.call_logs(), [&](const flight::CallLog& log) {
    return log.calls.total() > 0 && !client.snapshot().mapping_at(log.calls.at_age(0).site);
  });
}

}  // namespace

void Recorder::run() {
  do {
    wait_for_news();
    for (Visit& visit : listener_.take_visits()) receive(std::move(visit));
    judge_ends();
    if (Clock::now() >= next_tick_) tick();
    if (failed_at_ && inquiry_) inquiry_->publish();
    release_waiters();
  } while (has_work());
}

bool Recorder::has_work() const {
  const auto alive = [](const Member& member) { return !member.client->ended_at() || !member.judged; };
  return std::ranges::any_of(members_, alive) || (failed_at_ && inquiry_ && !inquiry_->complete()) ||
         (listener_.expects_greeting() && Clock::now() - started_ < 10s);
}

void Recorder::wait_for_news() {
  std::vector<pollfd> watched;
  for (const int descriptor : listener_.descriptors()) watched.push_back({descriptor, POLLIN});
  Clock::duration timeout = next_tick_ - Clock::now();
  if (failed_at_ && inquiry_ && !inquiry_->complete()) timeout = 2ms;
  for (const Member& member : members_) {
    if (member.client->ended_at()) continue;
    watched.push_back({member.client->end_notice(), POLLIN});
    if (watched.back().fd < 0) timeout = std::min<Clock::duration>(timeout, 50ms);
  }
  poll(watched.data(), watched.size(),
       static_cast<int>(
           std::chrono::ceil<std::chrono::milliseconds>(std::max<Clock::duration>(timeout, 0s)).count()));
}

void Recorder::receive(Visit visit) {
  if (visit.greeting == flight::Greeting::watch) {
    watchers_.push_back(std::move(visit.connection));
  } else if (visit.greeting == flight::Greeting::snapshot) {
    reply(visit.connection, take_snapshot(visit.text));
  } else if (Member* member = admit(visit); member && visit.greeting == flight::Greeting::dying) {
    member->waiting = std::move(visit.connection);
  } else if (member && visit.greeting == flight::Greeting::race) {
    reply(visit.connection, warning_of_race(*member->client, modules_));
  }
}

Recorder::Member* Recorder::admit(Visit& visit) {
  auto client = Client::attach(visit.pid, std::move(visit.file));
  for (Member& member : members_) {
    if (member.client->pid() != visit.pid) continue;
    // A process that has closed all its descriptors comes without its record.
    if (client ? member.client->record().started == client->record().started : !member.client->has_ended())
      return &member;
  }
  if (!client) return nullptr;
  if (!inquiry_) {
    node_ = node_row(*client);
    at_start_ = read_state_at_start();
    const std::string folder = text_of(client->record().case_folder);
    inquiry_.emplace(node_, folder, at_start_, modules_);
    hang_watch_.emplace(folder, node_.host, node_.job);
    look_out_.emplace(folder, node_.job);
  }
  next_tick_ = std::min(next_tick_, Clock::now() + 20ms);
  return &members_.emplace_back(Member{std::move(client)});
}

void Recorder::judge_ends() {
  std::vector<Client*> dead;
  Failure worst = Failure::none;
  bool can_hold = false;
  count_ranks();
  for (Member& member : members_) member.client->has_ended();
  for (auto member = members_.begin(); member != members_.end();) {
    Client& client = *member->client;
    if (member->judged || (!member->waiting && !client.ended_at()) || !inquiry_) {
      ++member;
      continue;
    }
    member->judged = true;
    ranks_ended_ += client.is_rank() ? 1 : 0;
    client.refresh_snapshot();
    const Failure failure = failure_of(client);
    // Where a victim stood says more than how the launcher ended it.
    const bool victim = inquiry_->has_seen(client) && failure_is_out_ && !crashed(client);
    if (failure != Failure::none && !victim) {
      dead.push_back(&client);
      worst = std::max(worst, failure);
      // SIGTERM comes from a launcher or a scheduler, which is ending the other nodes' ranks too.
      const bool own_end = member->waiting && client.record().death.signal != SIGTERM;
      can_hold |= failure == Failure::job && own_end;
      if (failure > Failure::perhaps) inquiry_->start_probes(client, own_end || speaks_for_job());
    }
    // A long script may start any number of processes.
    const bool forgotten = failure == Failure::none && client.ended_at() && !inquiry_->has_seen(client);
    member = forgotten ? members_.erase(member) : std::next(member);
  }
  if (dead.empty() || !inquiry_) return;
  if (can_hold && !failure_is_out_ && has_other_nodes() && look_out_) look_out_->raise();
  if (worst > Failure::perhaps && !failed_at_) failed_at_ = Clock::now();
  failure_is_out_ |= worst == Failure::job &&
                     std::ranges::any_of(dead, [](Client* client) { return client->ended_at().has_value(); });
  inquiry_->look_at_dead(dead);
  if (worst == Failure::job) look_at_ranks(*inquiry_, true);
}

void Recorder::look_at_ranks(Inquiry& inquiry, bool only_in_mpi) {
  std::vector<Client*> living;
  for (const Member& member : members_) {
    Client& client = *member.client;
    if (!member.judged && !inquiry.has_seen(client) && (!only_in_mpi || in_mpi(client)))
      living.push_back(&client);
  }
  inquiry.look_at_living(living);
  if (!living.empty()) inquiry.start_probes(*living.front(), speaks_for_job() || inquiry.is_snapshot());
}

void Recorder::count_ranks() {
  local_ranks_ = ranks_ended_;
  for (const Member& member : members_) {
    local_ranks_ += !member.judged && member.client->is_rank() ? 1 : 0;
    const flight::Mpi& mpi = member.client->record().mpi;
    all_ranks_ = std::max<std::int64_t>(all_ranks_, mpi.size);
    has_first_rank_ |= mpi.size > 0 && mpi.rank == 0;
  }
}

void Recorder::tick() {
  next_tick_ = Clock::now() + std::clamp<Clock::duration>((Clock::now() - started_) / 8, 50ms, 500ms);
  std::uint64_t progress = members_.size();
  bool all_wait = local_ranks_ > ranks_ended_;
  for (const Member& member : members_) {
    Client& client = *member.client;
    if (kill_at_ && Clock::now() > *kill_at_) client.send_signal(SIGKILL);
    if (member.judged) continue;
    // This opens the modules' files, and keeps them.
    if (client.refresh_snapshot()) static_cast<void>(AddressSpace(client.snapshot(), client.pid(), modules_));
    if (calls_from_unknown_code(client)) client.begin_errand(flight::kDescribe);
    client.sample_history();
    progress += client.progress();
    all_wait &= !in_mpi(client) || waits_in_mpi(client);
    // What a rank does after MPI_Finalize cannot be seen, and is no hang.
    if (client.is_rank() && !in_mpi(client)) progress += wall_time();
  }
  if (!failure_is_out_ && look_out_ && !look_out_->holds() &&
      look_out_->sees_flag(progress, all_wait && has_other_nodes()))
    record_survivors();
  if (!kill_at_ && hang_watch_ && hang_watch_->hangs(progress, local_ranks_, all_ranks_, has_first_rank_))
    record_hang();
  if (terminate_at_ && Clock::now() >= *terminate_at_) {
    terminate_at_.reset();
    for (const Member& member : members_) member.client->send_signal(SIGTERM);
  }
}

// The job is lost, though no rank here may have ended.
void Recorder::record_survivors() {
  if (!inquiry_) return;
  Inquiry& inquiry = *inquiry_;
  look_at_ranks(inquiry, false);
  failed_at_ = failed_at_.value_or(Clock::now());
  inquiry.publish();
  failure_is_out_ = true;
}

void Recorder::record_hang() {
  if (!failed_at_ && inquiry_) inquiry_->set_reason("hang");
  record_survivors();
  terminate_at_ = Clock::now() + (has_other_nodes() ? kOtherNodesGrace : 0s);
  kill_at_ = *terminate_at_ + kKillGrace;
}

void Recorder::release_waiters() {
  if (look_out_ && look_out_->holds()) return;
  if (!inquiry_ || (failed_at_ && !inquiry_->complete() && Clock::now() - *failed_at_ < kProbeGrace)) return;
  for (Member& member : members_) {
    if (!member.waiting || !member.judged) continue;
    // One line a job: a node that was only told to stop leaves it to the one that made the folder, and any
    // other to the one that raised the flag. `inquest run` has more to say itself.
    const bool first = member.client->record().death.signal == SIGTERM
                           ? inquiry_->file().made_folder()
                           : !look_out_ || !look_out_->came_second();
    std::string line;
    if (failed_at_ && !std::exchange(case_announced_, true)) {
      const std::string folder = inquiry_->file().folder();
      if (!inquiry_->error().empty()) {
        line = fmt::format("inquest: this failure was not recorded: {}: {}\n", folder, inquiry_->error());
      } else if (first && !std::getenv("INQUEST_JOB")) {
        const auto silent = inquiry_->unanswered_probes();
        line = fmt::format(
            "inquest: recorded this failure{}; to see why it happened, run: inquest analyze {}\n",
            silent.empty() ? "" : fmt::format(" (no answer so far from {})", fmt::join(silent, ", ")),
            shell_quote(folder));
      }
      if (first && spool::holds(folder)) line += spool::complaints_about_limits();
    }
    failure_is_out_ |= failure_of(*member.client) == Failure::job;
    reply(std::exchange(member.waiting, Descriptor()), line);
  }
}

std::string Recorder::take_snapshot(const std::string& request) {
  const auto wanted = static_cast<pid_t>(std::strtol(request.c_str(), nullptr, 10));
  const auto belongs = [&](const Member& member) {
    return !member.judged &&
           (wanted == 0 || std::ranges::count(lineage_of(member.client->pid()), wanted) > 0);
  };
  if (std::ranges::none_of(members_, belongs)) return std::string(flight::kOtherJob);
  Inquiry inquiry(node_, request.substr(request.find(' ') + 1), at_start_, modules_);
  inquiry.set_reason("snapshot");
  look_at_ranks(inquiry, false);
  // A rank that dies meanwhile is waiting, so slow probes are left pending.
  const auto deadline = Clock::now() + kProbeGrace;
  for (inquiry.publish(); !inquiry.complete() && Clock::now() < deadline; inquiry.publish())
    std::this_thread::sleep_for(5ms);
  return inquiry.error();
}

}  // namespace inquest::recorder
