#include "analyzer/read/scheduler/slurm.h"

#include <fmt/format.h>
#include <re2/re2.h>
#include <unistd.h>

#include <algorithm>
#include <future>
#include <map>
#include <set>
#include <sstream>

#include "analyzer/case/ascii.h"
#include "collector/recorder/probes/command.h"

namespace inquest::scheduler {
namespace {

using namespace std::chrono_literals;

bool is_one_of(const std::string& state, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, state.substr(0, state.find(' '))) > 0;
}

// The last field takes the rest of the line. Empty if there are too few.
std::vector<std::string> fields_of(const std::string& line, std::size_t count) {
  std::vector<std::string> fields;
  std::size_t start = 0;
  for (std::size_t end = 0; fields.size() + 1 < count; start = end + 1) {
    end = line.find('|', start);
    if (end == std::string::npos) return {};
    fields.push_back(line.substr(start, end - start));
  }
  fields.push_back(line.substr(start));
  return fields;
}

// A user can put line breaks into a job's name or folder, and so forge a line, but cannot take the true one
// away.
std::optional<uid_t> sole_owner(const std::set<std::int64_t>& owners) {
  return owners.size() == 1 ? std::optional(static_cast<uid_t>(*owners.begin())) : std::nullopt;
}

using Jobs = std::map<std::string, std::vector<Attempt>>;

constexpr const char* kFields = "JobID,JobIDRaw,State,ExitCode,Elapsed,Start,End,Timelimit,UID,WorkDir";

// Each attempt has a row, followed by those of its steps. Of a heterogeneous job the first part counts.
std::optional<uid_t> read_sacct(const std::string& text, Jobs& jobs) {
  static const RE2 id(R"((\d+(?:_\d+)?)(?:\+0)?(?:\.(\w+))?)");
  std::set<std::int64_t> owners;
  std::istringstream lines(text);
  for (std::string line, job, step; std::getline(lines, line);) {
    const std::vector<std::string> row = fields_of(line, 10);
    if (row.empty() || !RE2::FullMatch(row[0], id, &job, &step)) continue;
    const Standing standing{row[2], row[3], row[4], whole_number(row[5]), whole_number(row[6])};
    std::vector<Attempt>& attempts = jobs[job];
    if (!step.empty()) {
      if (!attempts.empty()) attempts.back().steps.push_back({step, standing});
      continue;
    }
    // In its first seconds a job's row may be a stub, with no folder, the user 0 and no place in its array.
    if (const auto owner = whole_number(row[8]); owner && !row[9].empty()) owners.insert(*owner);
    const std::string before = attempts.empty() ? "" : attempts.back().standing.state;
    if (before == "RESIZING") {
      attempts.back().standing = standing;
      continue;
    }
    // After any other end the ID has come round again.
    if (!is_one_of(before, {"REQUEUED", "PREEMPTED", "NODE_FAIL", "BOOT_FAIL"})) attempts.clear();
    attempts.push_back({job, row[1], static_cast<int>(attempts.size()), standing, row[7], row[9]});
  }
  return sole_owner(owners);
}

void read_output_names(const std::string& text, Jobs& jobs) {
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    const std::vector<std::string> row = fields_of(line, 3);
    const auto known = row.empty() ? jobs.end() : jobs.find(row[0]);
    if (known != jobs.end() && !known->second.empty()) known->second.back().output = {row[1], row[2]};
  }
}

// One job of `scontrol show job`. The controller is ahead of the accounting, but knows only the latest
// attempt.
void read_block(const std::string& block, Jobs& jobs) {
  const auto word = [&](const std::string& key) {
    std::string value;
    RE2::PartialMatch(block, R"((?:^|\s))" + key + R"(=(\S*))", &value);
    return value;
  };
  const auto path = [&](const std::string& key) {
    std::string value;
    RE2::PartialMatch(block, R"(\n +)" + key + "=(.*)", &value);
    return value;
  };
  const std::string task = word("ArrayTaskId");
  if ((!task.empty() && !whole_number(task)) || whole_number(word("HetJobOffset")).value_or(0) != 0) return;
  const std::string job = task.empty() ? word("JobId") : word("ArrayJobId") + '_' + task;
  if (!task.empty()) jobs.erase(word("JobId"));
  const auto restarts = static_cast<int>(whole_number(word("Restarts")).value_or(0));
  std::vector<Attempt>& attempts = jobs[job];
  auto attempt = std::ranges::find(attempts, restarts, &Attempt::restarts);
  if (attempt == attempts.end()) attempt = attempts.insert(attempt, {job, word("JobId"), restarts});

  // COMPLETING hides how the job ended, and only the accounting knows who cancelled it.
  Standing standing{word("JobState"), word("ExitCode"), word("RunTime"), whole_number(word("StartTime")),
                    whole_number(word("EndTime"))};
  const std::string& accounted = attempt->standing.state;
  if (accounted.starts_with(standing.state) || (standing.state == "COMPLETING" && attempt->standing.failed()))
    standing.state = accounted;
  attempt->standing = standing;
  attempt->time_limit = word("TimeLimit");
  attempt->work_dir = path("WorkDir");
  attempt->output = {path("StdOut"), path("StdErr")};
}

std::optional<uid_t> read_scontrol(const std::string& text, Jobs& jobs) {
  for (std::size_t start = text.find("JobId="), end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find("\nJobId=", start), text.size());
    read_block(text.substr(start, end - start), jobs);
  }
  std::set<std::int64_t> owners;
  re2::StringPiece rest(text);
  static const RE2 user(R"(\n +UserId=\S*\((\d+)\))");
  for (std::int64_t owner = 0; RE2::FindAndConsume(&rest, user, &owner);) owners.insert(owner);
  return sole_owner(owners);
}

// The user's own settings must not change the formats.
std::future<store::Probe> start(std::vector<std::string> command, recorder::Clock::time_point deadline) {
  static const RE2 formatting("(SLURM_(TIME_FORMAT|JSON|YAML)|SACCT_FORMAT)=.*");
  std::vector<std::string> environment = {"SLURM_TIME_FORMAT=%s"};
  for (char** entry = environ; *entry; ++entry) {
    if (!RE2::FullMatch(*entry, formatting)) environment.emplace_back(*entry);
  }
  command.insert(command.begin(), "/usr/bin/env");
  return std::async(std::launch::async, recorder::run_command, command, environment, deadline);
}

std::string output_of(std::future<store::Probe>& running, const std::string& name, Answer& answer) {
  constexpr int kNotFound = 127;
  const store::Probe probe = running.get();
  if (probe.outcome == "ok") return probe.output;
  answer.timed_out |= probe.outcome == "timeout";
  answer.complaints.push_back(
      probe.outcome == "timeout" ? name + " did not answer in time"
      : probe.exit_status == kNotFound
          ? name + " was not found"
          : fmt::format("{} said: {:.200}", name, probe.output.substr(0, probe.output.find('\n'))));
  return "";
}

}  // namespace

bool Standing::was_stopped() const {
  return is_one_of(state, {"TIMEOUT", "DEADLINE", "OUT_OF_MEMORY", "NODE_FAIL", "BOOT_FAIL", "PREEMPTED",
                           "CANCELLED", "REQUEUED"});
}

bool Standing::failed() const {
  return state == "FAILED" || was_stopped();
}

Answer ask_slurm(const std::string& job) {
  const auto deadline =
      recorder::Clock::now() + recorder::duration_option("INQUEST_PROBE_TIMEOUT").value_or(5s);
  auto controller = start({"scontrol", "show", "job", job}, deadline);
  auto accounting = start({"sacct", "-nPD", "-j", job, "-o", kFields}, deadline);
  // Slurm before 24.05 refuses this one.
  auto names =
      start({"sacct", "-nPX", "--expand-patterns", "-j", job, "-o", "JobID,StdOut,StdErr"}, deadline);

  Answer answer;
  Jobs jobs;
  answer.owner = read_sacct(output_of(accounting, "sacct", answer), jobs);
  read_output_names(names.get().output, jobs);
  if (const std::string text = output_of(controller, "scontrol", answer); !text.empty())
    answer.owner = read_scontrol(text, jobs);
  for (auto& [id, attempts] : jobs) std::ranges::move(attempts, std::back_inserter(answer.attempts));
  return answer;
}

}  // namespace inquest::scheduler
