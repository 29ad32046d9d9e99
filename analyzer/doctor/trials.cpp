#include "analyzer/doctor/trials.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <sstream>

#include "analyzer/report/phrases.h"

namespace inquest::doctor {
namespace {

constexpr std::size_t kTrialsOfAProblem = 4;
constexpr std::size_t kTrials = 8;
constexpr int kCrashesOfATrial = 3;

// Some fixes spell out a line, such as `srun --mpi=pmix -n 2 ./your_program`. Its options are added to the
// job's own.
Command with_options_of(const std::string& line, const Command& own) {
  std::istringstream stream(line);
  const Command words{std::istream_iterator<std::string>(stream), {}};
  const Launch spelt(words);
  if (shell_join(words) != line || spelt.kind().empty() || spelt.kind() != Launch(own).kind() ||
      !spelt.wrapper.empty() || spelt.program != Command{kProgram}) {
    return {};
  }
  LaunchChange change;
  for (const Command& option : spelt.options) {
    Command alone = spelt.launcher;
    alone.insert(alone.end(), option.begin(), option.end());
    if (!Launch(alone).ranks())
      change.launcher_args.insert(change.launcher_args.end(), option.begin(), option.end());
  }
  return has_change(own, {}, change) ? Command() : changed_command(own, spelt.kind(), change);
}

// The launcher as the fix has it; empty if the fix is to the program, or wants another launcher. The fix's
// command becomes the line that is tried.
Command launcher_with(Fix& fix, const Command& launcher) {
  Command own = launcher;
  own.emplace_back(kProgram);
  if (fix.launch.empty()) fix.launch = with_options_of(fix.command, own);
  const Launch before(own);
  const Launch after(fix.launch);
  if (fix.tried || fix.launch.empty() || after.launcher != before.launcher || after.program != before.program)
    return {};
  fix.command = shell_line(fix.launch);
  return {fix.launch.begin(), fix.launch.end() - 1};
}

// The problem's own transfers come first. Those of other problems would only fail again.
Places places_for(std::size_t problem, const Plan& plan, const Examination& before) {
  Places places = before.places_of(problem);
  for (const bool passed : {true, false}) {
    for (const std::size_t place : plan.places) {
      const Result& result = before.transfers[place];
      if (!result.problem && (result.outcome == Outcome::passed) == passed) places.push_back(place);
    }
  }
  return places;
}

bool has_check(const Examination& examination, const std::string& name, bool (*wanted)(Outcome)) {
  return std::ranges::any_of(examination.checks, [&](const Check& check) {
    return check.name == name && wanted(check.result.outcome);
  });
}

Trial judge(std::size_t problem, const Examination& before, const Examination& after) {
  Trial trial;
  std::size_t cured = 0;
  std::size_t broken = 0;
  std::size_t others = 0;  // which could not be made before
  std::size_t wrong = 0;
  for (std::size_t place = 0; place < before.transfers.size(); ++place) {
    const Result& old = before.transfers[place];
    const Outcome now = after.transfers[place].outcome;
    cured += old.problem == problem && now == Outcome::passed ? 1 : 0;
    broken += old.outcome == Outcome::passed && (is_failure(now) || now == Outcome::skipped) ? 1 : 0;
    others += old.outcome < Outcome::passed && is_failure(now) ? 1 : 0;
    wrong += old.outcome != Outcome::wrong && now == Outcome::wrong ? 1 : 0;
  }
  const std::string& check = before.problems[problem].check;
  const std::size_t failed = before.places_of(problem).size();
  const auto passes = [](Outcome outcome) {
    return outcome == Outcome::passed || outcome == Outcome::warning;
  };
  trial.worked = check.empty() ? cured == failed
                               : has_check(after, check, passes) && !has_check(after, check, is_failure);
  trial.detail = !check.empty() ? fmt::format("{} {}", check, trial.worked ? "passes" : "still fails")
                                : fmt::format("{} of {} that failed {}", cured, counted(failed, "transfer"),
                                              cured == 1 ? "passes" : "pass");
  if (broken > 0) trial.detail += fmt::format("; it breaks {}", counted(broken, "transfer"));
  if (others > 0)
    trial.detail += fmt::format("; {} that could not be made before failed", counted(others, "transfer"));
  if (wrong > 0) trial.detail += fmt::format("; {} gave wrong values", counted(wrong, "transfer"));
  const auto is_new = [&](const Problem& other) {
    return other.check != check && !other.check.empty() && is_failure(other.outcome) &&
           has_check(before, other.check, passes) && !has_check(before, other.check, is_failure);
  };
  const auto spoilt = std::ranges::find_if(after.problems, is_new);
  if (spoilt != after.problems.end()) trial.detail += "; it breaks " + spoilt->check;
  trial.worked = trial.worked && broken == 0 && spoilt == after.problems.end();
  return trial;
}

class Trials {
 public:
  Trials(const Plan& plan, Prober& prober, const Catalogue& catalogue, Examination& examination)
      : plan_(plan), prober_(prober), catalogue_(catalogue), examination_(examination) {}

  void run(std::size_t index) {
    Problem& problem = examination_.problems[index];
    for (Finding& finding : problem.diagnosis.findings) {
      if (finding.role == Role::fallout) continue;
      for (Fix& fix : finding.fixes) {
        const Command launcher = launcher_with(fix, plan_.launcher);
        if (launcher.empty() || problem.cure() ||
            std::ranges::count(problem.trials, fix.command, &Trial::command) > 0 ||
            problem.trials.size() == kTrialsOfAProblem || made_ == kTrials) {
          continue;
        }
        ++made_;
        Trial& trial = problem.trials.emplace_back(launch(index, launcher));
        trial.text = fix.text;
        trial.command = fix.command;
        // Any change would seem to cure a failure that comes and goes.
        if (trial.worked && may_be_chance(index) && launch(index, plan_.launcher).worked) {
          trial.worked = false;
          trial.detail += ", but also without the change: the failure comes and goes";
          return;
        }
        fix.tried = !trial.worked;
      }
      const Trial* cure = problem.cure();
      std::ranges::stable_sort(finding.fixes, {}, [&](const Fix& fix) {
        return std::pair(fix.tried, !cure || fix.command != cure->command);
      });
      // The evidence leaves no other cause whose fixes could help.
      if (finding.role == Role::cause && finding.confidence == Confidence::confirmed) break;
    }
  }

 private:
  [[nodiscard]] bool may_be_chance(std::size_t index) const {
    const Problem& problem = examination_.problems[index];
    if (problem.check.empty()) return examination_.places_of(index).size() == 1;
    return problem.diagnosis.findings[0].confidence != Confidence::confirmed;
  }

  Trial launch(std::size_t index, const Command& launcher) {
    const Plan plan{launcher,         places_for(index, plan_, examination_),
                    plan_.uses_gpu,   plan_.expected_gpus,
                    kCrashesOfATrial, examination_.problems[index].check.empty()};
    try {
      return judge(index, examination_, survey(plan, prober_, catalogue_));
    } catch (const std::runtime_error& error) {
      return {.detail = error.what()};
    }
  }

  const Plan& plan_;
  Prober& prober_;
  const Catalogue& catalogue_;
  Examination& examination_;
  std::size_t made_ = 0;
};

}  // namespace

void try_fixes(const Plan& plan, Prober& prober, const Catalogue& catalogue, Examination& examination) {
  Trials trials(plan, prober, catalogue, examination);
  for (std::size_t index = 0; index < examination.problems.size(); ++index) {
    if (is_failure(examination.problems[index].outcome)) trials.run(index);
  }
}

}  // namespace inquest::doctor
