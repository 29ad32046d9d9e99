#include "analyzer/read/scheduler/find_job.h"

#include <fmt/format.h>
#include <re2/re2.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <span>

#include "analyzer/case/launch.h"
#include "analyzer/read/input_error.h"
#include "analyzer/read/record/case_folder.h"
#include "analyzer/read/scheduler/job_cases.h"
#include "analyzer/read/scheduler/job_output.h"

namespace inquest {
namespace {

namespace fs = std::filesystem;
using namespace scheduler;

constexpr std::size_t kListed = 5;

// An attempt, with the cases that it left.
struct Run {
  Attempt attempt;
  std::vector<JobCase> cases;

  [[nodiscard]] bool failed() const { return !cases.empty() || attempt.standing.failed(); }
};

// Tasks are in the order of their numbers, and each one's attempts in the order of time.
std::vector<Run> runs_of(const std::vector<Attempt>& attempts, const std::vector<JobCase>& cases) {
  std::map<std::tuple<std::size_t, std::string, int>, Run> by_key;
  for (const Attempt& attempt : attempts)
    by_key[{attempt.job.size(), attempt.job, attempt.restarts}] = {attempt};
  for (const JobCase& found : cases) {
    const Run blank{{found.job, found.job, found.restarts}};
    by_key.try_emplace({found.job.size(), found.job, found.restarts}, blank)
        .first->second.cases.push_back(found);
  }
  std::vector<Run> runs;
  runs.reserve(by_key.size());
  for (auto& [key, run] : by_key) runs.push_back(std::move(run));
  return runs;
}

const Step* step_of(const Run& run, const std::string& id) {
  const auto step = std::ranges::find(run.attempt.steps, id, &Step::id);
  return step == run.attempt.steps.end() ? nullptr : &*step;
}

// The last one, of the step if one is given.
const JobCase* case_of(const Run& run, const std::string& step) {
  const JobCase* last = nullptr;
  for (const JobCase& found : run.cases) last = step.empty() || found.step == step ? &found : last;
  return last;
}

// The last run to be wanted of the first task that has one.
template <typename Wanted>
const Run* pick(const std::vector<Run>& runs, Wanted wanted) {
  const Run* picked = nullptr;
  for (const Run& run : runs) {
    if (wanted(run) && (!picked || picked->attempt.job == run.attempt.job)) picked = &run;
  }
  return picked;
}

const Run* choose(const std::vector<Run>& runs, const std::string& step) {
  if (!step.empty()) {
    const Run* recorded = pick(runs, [&](const Run& run) { return case_of(run, step) != nullptr; });
    return recorded ? recorded : pick(runs, [&](const Run& run) { return step_of(run, step) != nullptr; });
  }
  // In an array, a task that left a case says more than one that did not.
  const Run* recorded = pick(runs, [](const Run& run) { return !run.cases.empty(); });
  const Run* failed = pick(runs, [&](const Run& run) {
    return run.failed() && (!recorded || run.attempt.job == recorded->attempt.job);
  });
  return failed ? failed : pick(runs, [](const Run&) { return true; });
}

// A step that was over by then did not die of what stopped the job.
bool shares_the_end(const Standing& job, const Step* step) {
  constexpr std::int64_t kRounding = 2;
  if (!step || !job.was_stopped()) return true;
  if (job.state == "OUT_OF_MEMORY") return step->standing.state == job.state;
  return !step->standing.end || !job.end || *step->standing.end + kRounding >= *job.end;
}

// Only columns that name nobody, since they may go into a bundle.
std::string row_for(const std::string& id, const Standing& standing, const std::string& limit,
                    std::optional<uid_t> owner) {
  std::string state = standing.state;
  if (uid_t user = 0; RE2::FullMatch(state, R"(CANCELLED by (\d+))", &user))
    state = user == owner ? "CANCELLED by its owner"
            : user == 0   ? "CANCELLED by root"
                          : "CANCELLED by another user";
  return fmt::format("{}|{}|{}|{}|{}\n", id, state, standing.exit_code, standing.elapsed, limit);
}

std::string accounting_of(const Attempt& attempt, bool with_job, const std::string& step,
                          std::optional<uid_t> owner) {
  if (attempt.standing.state.empty()) return "";
  std::string table = "JobID|State|ExitCode|Elapsed|Timelimit\n";
  if (with_job) table += row_for(attempt.job, attempt.standing, attempt.time_limit, owner);
  for (const Step& known : attempt.steps) {
    if (step.empty() ? known.standing.failed() : known.id == step)
      table += row_for(attempt.job + '.' + known.id, known.standing, "", owner);
  }
  return table;
}

std::string name_of(const Attempt& attempt, const std::string& step) {
  return attempt.job + (step.empty() ? "" : '.' + step) +
         (attempt.restarts == 0 ? "" : fmt::format(" (restart {})", attempt.restarts));
}

void note_other_failures(const std::vector<Run>& runs, const Run& chosen, const JobCase* chosen_case,
                         std::vector<std::string>& notes) {
  std::vector<std::string> others;
  for (const Run& run : runs) {
    for (const JobCase& found : run.cases) {
      if (&found == chosen_case) continue;
      others.push_back(fmt::format("{} also left a case: inquest analyze {}",
                                   name_of(run.attempt, found.step), shell_quote(found.folder.string())));
    }
    if (&run != &chosen && run.cases.empty() && run.failed())
      others.push_back(
          fmt::format("{} also ended as {}", name_of(run.attempt, ""), run.attempt.standing.state));
  }
  const std::size_t shown = others.size() > kListed + 1 ? kListed : others.size();
  std::ranges::move(std::span(others).first(shown), std::back_inserter(notes));
  if (shown < others.size()) notes.push_back(fmt::format("and {} more failures", others.size() - shown));
}

// One file holds the output of all steps, and cannot be divided among them for sure.
void add_output(const std::vector<Run>& runs, const Run& run, const JobCase* found,
                std::optional<uid_t> owner, bool has_other_failures, FoundJob& job) {
  std::error_code ignored;
  if (found && fs::exists(found->folder / kOutputLog, ignored)) return;
  const bool overwritten = std::ranges::any_of(runs, [&](const Run& later) {
    return later.attempt.job == run.attempt.job && later.attempt.restarts > run.attempt.restarts &&
           later.attempt.standing.state != "PENDING";
  });
  if (overwritten) {
    job.notes.emplace_back("the output was left out: the job has run again since");
    return;
  }
  Attempt attempt = run.attempt;
  if (attempt.work_dir.empty() && found) attempt.work_dir = submitted_from(*found);
  for (std::string& file :
       find_output(attempt, owner.value_or(found ? found->owner : geteuid()), job.notes)) {
    if (has_other_failures) {
      job.notes.push_back(file + " was left out: it also holds other failures");
    } else {
      job.inputs.push_back(std::move(file));
    }
  }
}

}  // namespace

FoundJob find_job(const std::string& id) {
  std::string job;
  std::string step;
  // Also a part of a heterogeneous job, and PBS's 48211[3].server.
  if (!RE2::FullMatch(
          id, R"(\s*(\d{1,10}(?:_\d{1,10}|\[\d{1,10}\])?)(?:\+\d+)?(?:\.(\d+)|\.[A-Za-z][\w.-]*)?\s*)", &job,
          &step))
    throw InputError("job " + id, "this is no job ID, such as 48211, 48211_3 or 48211.1");

  FoundJob result;
  const Answer slurm = ask_slurm(job);
  const char* given = std::getenv("INQUEST_SPOOL");
  const fs::path spool = given ? given : "";
  std::vector<Run> runs = runs_of(slurm.attempts, find_cases(job, slurm, spool, result.notes));
  if (runs.empty()) runs.push_back({{job, job}});
  const Run* run = choose(runs, step);
  if (!run) throw InputError("job " + id, "no such step is known, and it left no case");

  const JobCase* found = case_of(*run, step);
  if (found) result.inputs.push_back(found->folder);
  if (found) step = found->step;
  const Attempt& attempt = run->attempt;
  const bool is_last = run->cases.empty() || found == &run->cases.back();
  const bool with_end =
      (is_last || step_of(*run, step)) && shares_the_end(attempt.standing, step_of(*run, step));
  // The ranks that mpirun starts beside itself belong to the batch step.
  result.accounting = accounting_of(attempt, with_end, found && step.empty() ? "batch" : step, slurm.owner);
  if (!with_end && attempt.standing.was_stopped())
    result.notes.push_back("the job went on after this step, and ended as " + attempt.standing.state);
  add_output(runs, *run, found, slurm.owner, !with_end || run->cases.size() > (found ? 1 : 0), result);
  note_other_failures(runs, *run, found, result.notes);

  if (slurm.timed_out || (slurm.attempts.empty() && !slurm.complaints.empty()))
    result.notes.push_back(fmt::to_string(fmt::join(slurm.complaints, "; ")));
  if (result.inputs.empty() && result.accounting.empty()) {
    result.notes.insert(result.notes.begin(),
                        fmt::format("no case or output of it is {}in this folder",
                                    spool.empty() ? "" : "in " + spool.string() + " or "));
    throw InputError("job " + id, fmt::to_string(fmt::join(result.notes, "; ")));
  }
  std::vector<std::string> read = result.inputs;
  if (!result.accounting.empty()) read.push_back(fmt::format("Slurm's account ({})", attempt.standing.state));
  result.notes.insert(result.notes.begin(), fmt::format("job {}{}: read {}", name_of(attempt, step),
                                                        found ? "" : " left no case", fmt::join(read, ", ")));
  return result;
}

}  // namespace inquest
