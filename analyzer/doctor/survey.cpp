#include "analyzer/doctor/survey.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/case/fact_kinds.h"
#include "analyzer/doctor/checks.h"
#include "analyzer/read/state/mpi_identity.h"
#include "analyzer/read/state/read_state.h"

namespace inquest::doctor {
namespace {

using probe::kTransfers;
using probe::Mode;

constexpr const char* kMpiStart = "MPI start";
constexpr const char* kMpiEnd = "MPI end";
constexpr int kCrashesToAHang = 3;

std::string last_lines(const std::string& text) {
  constexpr int kLines = 15;
  std::size_t start = text.size();
  for (int lines = 0; start > 0 && (text[start - 1] != '\n' || ++lines <= kLines);) --start;
  return text.substr(start);
}

bool was_hang(const Case& job) {
  const auto says_so = [](const auto& holder) {
    return state::text_of(holder.facts, "record.reason") == "hang";
  };
  return says_so(job) || std::ranges::any_of(job.nodes, says_so) ||
         std::ranges::any_of(job.processes, says_so);
}

const Signature* verdict_of(const Problem& problem) {
  return problem.diagnosis.findings.empty() ? nullptr : problem.diagnosis.findings[0].signature;
}

// A rank that its launcher killed on the way through the driver is not to blame.
std::set<std::string> hosts_lost_in_driver(const Answers& answers, const Problem& problem) {
  std::set<std::string> hosts;
  for (const Rank& rank : answers.ranks) {
    const auto died = [&](const Process& process) {
      return process.id.pid == rank.pid && process.state <= State::exited;
    };
    if (rank.has(Key::mpi_version) && !rank.has(Key::starting) &&
        (problem.outcome == Outcome::hung || std::ranges::any_of(problem.diagnosis.job.processes, died))) {
      hosts.insert(rank.host);
    }
  }
  return hosts;
}

class Surveyor {
 public:
  Surveyor(const Plan& plan, Prober& prober, const Catalogue& catalogue)
      : plan_(plan),
        prober_(prober),
        catalogue_(catalogue),
        mode_(plan.uses_gpu ? Mode::gpu : Mode::no_gpu),
        pending_(plan.places) {
    found_.launcher = plan.launcher;
    found_.mpi_library = prober.options().mpi_library;
    for (const std::size_t place : pending_) found_.transfers[place].outcome = Outcome::not_run;
  }

  Examination run() {
    while (launch() && (!started_ || (!pending_.empty() && crashes_ < plan_.crashes))) put_suspects_last();
    // Skips are reported in turn, so the probe may not have come to these.
    for (const std::size_t place : pending_) {
      const probe::Transfer& transfer = kTransfers[place];
      if (started_ &&
          ((transfer.between_nodes && found_.hosts.size() == 1) || (transfer.needs_gpu() && !found_.has_gpu)))
        found_.transfers[place].outcome = Outcome::skipped;
    }
    return std::move(found_);
  }

 private:
  // Returns whether another launch could get further.
  bool launch() {
    const Run run = prober_.launch(plan_.launcher, mode_, pending_, sick_hosts_);
    const Answers& answers = run.answers;
    std::optional<std::size_t> unfinished;
    for (const std::size_t place : answers.begun) {
      if (!answers.ended.contains(place)) unfinished = place;
    }
    std::optional<Problem> failure;
    if (run.failed) failure = diagnose_failure(run, unfinished);
    if (!started_) {
      note_job(answers);
      if (failure && note_lost_in_driver(answers, *failure)) return true;
      started_ = note_start(answers, failure);
      if (!started_) return false;
    }
    note_transfers(answers);
    if (!failure) {
      found_.checks.push_back({kMpiEnd, "", {}, {.outcome = Outcome::passed}});
      return false;
    }
    if (!unfinished) {
      fail_check(pending_.empty() ? kMpiEnd : kMpiStart, {""}, std::move(*failure));
      return false;
    }
    const bool was_first = *unfinished == plan_.places.front();
    note_fatal_transfer(*unfinished, std::move(*failure));
    return !(was_first && plan_.stop_if_first_fails);
  }

  Problem diagnose_failure(const Run& run, std::optional<std::size_t> place) {
    Case job = case_of(run, testing_line(place), catalogue_.line_patterns);
    if (run.timed_out) {
      job.warnings.push_back(fmt::format("The launch was stopped after {} seconds (--launch-timeout)",
                                         prober_.options().launch_timeout));
    }
    const bool died = std::ranges::any_of(
        job.processes, [](const Process& process) { return process.state <= State::aborted; });
    Problem problem{.outcome = run.timed_out || was_hang(job) ? Outcome::hung
                               : place || died                ? Outcome::crashed
                                                              : Outcome::failed,
                    .diagnosis = diagnose_launch(std::move(job), plan_.launcher, catalogue_)};
    const std::vector<Finding>& findings = problem.diagnosis.findings;
    if (findings.empty() || (findings[0].role != Role::cause && !place))
      problem.output = last_lines(run.output);
    if (!prober_.options().folder.empty() && std::filesystem::exists(run.folder)) problem.folder = run.folder;
    return problem;
  }

  void fail_check(const char* name, const std::set<std::string>& hosts, Problem problem,
                  const std::string& detail = "") {
    for (const std::string& host : hosts)
      found_.checks.push_back({name, host, {}, {problem.outcome, found_.problems.size(), detail}});
    problem.check = name;
    found_.problems.push_back(std::move(problem));
  }

  void note_job(const Answers& answers) {
    std::set<std::string> hosts;
    for (const Rank& rank : answers.ranks) hosts.insert(rank.host);
    found_.hosts.assign(hosts.begin(), hosts.end());
    found_.ranks = answers.ranks.size();
    found_.has_gpu = std::ranges::any_of(
        answers.ranks, [](const Rank& rank) { return rank.has(Key::gpu) && !rank.has(Key::gpu_failure); });
    if (answers.ranks.empty()) return;
    const Facts mpi = mpi_facts(answers.ranks[0]);
    found_.mpi =
        mpi.find("mpi.vendor")
            ? fmt::format("{} {}", find_fact_kind("mpi.vendor")->label_of(state::text_of(mpi, "mpi.vendor")),
                          state::text_of(mpi, "mpi.version"))
            : answers.ranks[0].text(Key::mpi_version);
  }

  // The other nodes keep their GPUs, unless it happens again.
  bool note_lost_in_driver(const Answers& answers, Problem& failure) {
    std::set<std::string> lost = hosts_lost_in_driver(answers, failure);
    std::erase_if(lost, [&](const std::string& host) { return sick_hosts_.contains(host); });
    if (mode_ == Mode::no_gpu || lost.empty()) return false;
    if (!sick_hosts_.empty()) mode_ = Mode::no_gpu;
    sick_hosts_.insert(lost.begin(), lost.end());
    fail_check(kCuInit, lost, std::move(failure));
    return true;
  }

  // Returns whether the ranks came as far as the transfers.
  bool note_start(const Answers& answers, std::optional<Problem>& failure) {
    const Surroundings around{answers, plan_.expected_gpus};
    make_checks(gpu_checks(), around, catalogue_, found_);
    make_checks(host_checks(), around, catalogue_, found_);
    if (note_unloaded_mpi(answers) || note_ranks_alone(answers)) return false;
    if (failure && answers.begun.empty()) {
      fail_check(kMpiStart, {""}, std::move(*failure));
      return false;
    }
    found_.checks.push_back({kMpiStart, "", {}, {.outcome = Outcome::passed}});
    return true;
  }

  bool note_unloaded_mpi(const Answers& answers) {
    std::vector<Observation> observations;
    std::set<std::string> hosts;
    for (const Rank& rank : answers.ranks) {
      if (!rank.has(Key::mpi_failure)) continue;
      // In the words of the loader, had the library been linked.
      observations.push_back(
          {&rank, {}, {"error while loading shared libraries: " + rank.text(Key::mpi_failure)}});
      hosts.insert(rank.host);
    }
    if (observations.empty()) return false;
    fail_check(kMpiStart, hosts,
               {Outcome::failed, "", diagnose_observations(observations, found_, catalogue_)},
               observations[0].rank->text(Key::mpi_failure));
    return true;
  }

  bool note_ranks_alone(const Answers& answers) {
    const auto alone = std::ranges::find(
        answers.ranks, 1, [](const Rank& rank) { return rank.number(Key::ranks).value_or(0); });
    if (answers.ranks.size() == 1 || alone == answers.ranks.end()) return false;
    const std::string text = fmt::format("each of {} processes is rank 0 of 1", answers.ranks.size());
    Observation observation{&*alone};
    observation.facts.set("mpi.alone", true, {.text = text, .label = "MPI_Init"});
    fail_check(kMpiStart, {""},
               {Outcome::failed, "", diagnose_observations({&observation, 1}, found_, catalogue_)}, text);
    return true;
  }

  void settle(std::size_t place, Result result) {
    found_.transfers[place] = std::move(result);
    std::erase(pending_, place);
  }

  void note_transfers(const Answers& answers) {
    for (const std::size_t place : answers.ended) settle(place, {Outcome::passed});
    for (const std::size_t place : answers.skipped) settle(place, {Outcome::skipped});
    for (const WrongValues& wrong : answers.wrong) {
      if (found_.transfers[wrong.place].outcome != Outcome::passed) continue;
      const bool caught = wrong.defect == probe::Defect::touched && shadowed_for_;
      settle(wrong.place, {caught ? Outcome::caught : Outcome::wrong,
                           caught ? *shadowed_for_ : problem_for(wrong, answers), wrong.description});
    }
  }

  // One for each defect, diagnosed by its first transfer.
  std::size_t problem_for(const WrongValues& first, const Answers& answers) {
    const auto [known, is_new] = wrong_values_.try_emplace(first.defect, found_.problems.size());
    if (!is_new) return known->second;
    std::vector<Observation> observations;
    for (const WrongValues& wrong : answers.wrong) {
      if (wrong.place != first.place || wrong.defect != first.defect) continue;
      const Rank& rank = answers.ranks[wrong.rank];
      Facts& facts = observations.emplace_back(Observation{&rank}).facts;
      const probe::Defect defect =
          wrong.defect == probe::Defect::touched ? probe::Defect::garbled : wrong.defect;
      read_probe_output(testing_line(wrong.place), {}, facts);
      facts.set("transfer.wrong", std::string(name_in(probe::kDefectNames, defect)),
                {.text = wrong.description,
                 .label = fmt::format("rank {} on {}", rank.text(Key::rank), rank.host)});
    }
    found_.problems.push_back({Outcome::wrong, "", diagnose_observations(observations, found_, catalogue_)});
    return known->second;
  }

  void note_fatal_transfer(std::size_t place, Problem failure) {
    const Outcome outcome = failure.outcome;
    const Signature* verdict = verdict_of(failure);
    const auto same = std::ranges::find_if(found_.problems, [&](const Problem& known) {
      return known.check.empty() && known.outcome == outcome && verdict_of(known) == verdict;
    });
    const std::size_t problem = same - found_.problems.begin();
    if (same == found_.problems.end()) found_.problems.push_back(std::move(failure));
    settle(place, {outcome, problem});
    crashes_ += outcome == Outcome::hung ? kCrashesToAHang : 1;
    if (!shadowed_for_ && verdict && verdict->cause == "device-buffer") {
      shadowed_for_ = problem;
      mode_ = Mode::shadowed;
    }
  }

  // Then one launch gets through all that work. A trait is suspect if it has ended launches and has seldom
  // passed.
  void put_suspects_last() {
    using probe::Transfer;
    constexpr std::array<bool (*)(const Transfer&, const Transfer&), 5> kTraits = {
        [](const Transfer& one, const Transfer& other) { return one.between_nodes == other.between_nodes; },
        [](const Transfer& one, const Transfer& other) { return one.call == other.call; },
        [](const Transfer& one, const Transfer& other) { return one.large == other.large; },
        [](const Transfer& one, const Transfer& other) { return one.from == other.from; },
        [](const Transfer& one, const Transfer& other) { return one.to == other.to; }};
    std::array<double, kTransfers.size()> suspicion{};
    for (const std::size_t place : pending_) {
      for (const auto shares : kTraits) {
        double fatal = 0;
        double passed = 1;
        for (std::size_t other = 0; other < kTransfers.size(); ++other) {
          if (!shares(kTransfers[place], kTransfers[other])) continue;
          const Outcome outcome = found_.transfers[other].outcome;
          fatal += outcome == Outcome::crashed || outcome == Outcome::hung ? 1 : 0;
          passed += outcome == Outcome::passed ? 1 : 0;
        }
        suspicion[place] += fatal / passed;
      }
    }
    std::ranges::stable_sort(pending_, {}, [&](std::size_t place) { return suspicion[place]; });
  }

  const Plan& plan_;
  Prober& prober_;
  const Catalogue& catalogue_;
  Mode mode_;
  Places pending_;
  std::set<std::string> sick_hosts_;
  Examination found_;
  bool started_ = false;
  int crashes_ = 0;
  std::optional<std::size_t> shadowed_for_;  // the problem of a CPU that accessed device memory
  std::map<probe::Defect, std::size_t> wrong_values_;
};

}  // namespace

Examination survey(const Plan& plan, Prober& prober, const Catalogue& catalogue) {
  return Surveyor(plan, prober, catalogue).run();
}

}  // namespace inquest::doctor
