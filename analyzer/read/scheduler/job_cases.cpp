#include "analyzer/read/scheduler/job_cases.h"

#include <fmt/format.h>
#include <re2/re2.h>
#include <unistd.h>

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "analyzer/read/input_error.h"
#include "collector/recorder/spool/layout.h"
#include "collector/store/record_file.h"

namespace inquest::scheduler {
namespace {

namespace fs = std::filesystem;
using spool::entries_of;

std::vector<fs::path> files_in(const fs::path& folder) {
  std::vector<fs::path> files = entries_of(folder);
  std::erase_if(files, [](const fs::path& file) { return file.filename().string().starts_with('.'); });
  return files;
}

// Those of the latest node file that can be read. Nothing if there is none.
std::optional<std::map<std::string, std::string>> variables_of(const fs::path& folder) {
  std::multimap<fs::file_time_type, fs::path, std::greater<>> by_time;
  for (const fs::path& file : files_in(folder)) {
    std::error_code ignored;
    if (file.extension() == store::kExtension && fs::is_regular_file(file, ignored))
      by_time.emplace(fs::last_write_time(file, ignored), file);
  }
  for (const auto& [time, file] : by_time) {
    try {
      std::map<std::string, std::string> variables;
      for (const store::Variable& row : store::read_record(file).variables) variables[row.name] = row.value;
      return variables;
    } catch (const store::StoreError&) {
      continue;  // Reading the case will name the file.
    }
  }
  return std::nullopt;
}

// Outside the spool a name proves little: inquest-48211 may be named after a pid, and `inquest run` names
// neither step nor attempt.
bool confirm_by_record(JobCase& found, bool has_suffix) {
  auto known = variables_of(found.folder);
  if (!known) return has_suffix;
  auto& variables = *known;
  if (!variables.contains("SLURM_JOB_ID"))
    return variables.contains("PBS_JOBID") || variables.contains("LSB_JOBID");
  if (variables.contains("SLURM_ARRAY_TASK_ID"))
    found.job = variables["SLURM_ARRAY_JOB_ID"] + '_' + variables["SLURM_ARRAY_TASK_ID"];
  found.step = variables["SLURM_STEP_ID"];
  RE2::FullMatch(variables["SLURM_RESTART_COUNT"], R"((\d+))", &found.restarts);
  return true;
}

// Staff must not be led to read, and put into a bundle, what the owner could not.
bool holds_only_files_of(const fs::path& folder, uid_t owner) {
  return std::ranges::all_of(files_in(folder), [&](const fs::path& file) {
    struct stat status{};
    return lstat(file.c_str(), &status) != 0 || (!S_ISLNK(status.st_mode) && status.st_uid == owner);
  });
}

class Search {
 public:
  Search(const std::string& job, const Answer& slurm, std::vector<std::string>& notes)
      : ids_{job}, slurm_(slurm), notes_(notes) {
    for (const Attempt& attempt : slurm.attempts) {
      ids_.insert({attempt.job, attempt.number});
      if (attempt.standing.start && attempt.restarts == 0)
        started_ = std::min(*attempt.standing.start, started_.value_or(*attempt.standing.start));
    }
    wanted_ = job;
  }

  void look_at(const fs::path& folder, bool in_spool) {
    // As collector/agent/process/job.cpp and `inquest run` write them.
    static const RE2 name(R"(inquest-((\d+)(?:_\d+|\[\d+\])?)(?:\.(\d+))?(?:-r(\d+))?([-.].+)?)");
    JobCase found{folder};
    std::string array;
    std::string restarts;
    std::string suffix;
    struct stat status{};
    if (!RE2::FullMatch(folder.filename().string(), name, &found.job, &array, &found.step, &restarts,
                        &suffix) ||
        (!ids_.contains(found.job) && array != wanted_) || lstat(folder.c_str(), &status) != 0 ||
        !S_ISDIR(status.st_mode) || !seen_.insert({status.st_dev, status.st_ino}).second)
      return;
    RE2::FullMatch(restarts, R"((\d+))", &found.restarts);
    found.owner = status.st_uid;
    // IDs come round again. A day allows for any file server's clock.
    constexpr std::int64_t kDay = 24 * 3600;
    if (found.owner != slurm_.owner.value_or(found.owner) || status.st_mtime + kDay < started_.value_or(0))
      return;
    if (access(folder.c_str(), R_OK | X_OK) != 0)
      return notes_.push_back(folder.string() + " is not yours to read");
    if (!holds_only_files_of(folder, found.owner))
      return notes_.push_back(folder.string() + " was left out: it holds a link, or another user's file");
    if (files_in(folder).empty() || (!in_spool && !confirm_by_record(found, !suffix.empty()))) return;
    if (!ids_.contains(found.job) && array != wanted_) return;
    std::error_code ignored;
    found.written = fs::last_write_time(folder, ignored);
    cases.push_back(std::move(found));
  }

  std::vector<JobCase> cases;

 private:
  std::string wanted_;
  std::set<std::string> ids_;
  std::optional<std::int64_t> started_;
  std::set<std::pair<dev_t, ino_t>> seen_;
  const Answer& slurm_;
  std::vector<std::string>& notes_;
};

// Only the support group can list a spool.
std::set<uid_t> users_of(const fs::path& spool) {
  std::set<uid_t> users = {geteuid()};
  for (const fs::path& folder : entries_of(spool)) {
    if (uid_t user = 0; RE2::FullMatch(folder.stem().string(), R"((\d+))", &user)) users.insert(user);
  }
  return users;
}

}  // namespace

std::vector<JobCase> find_cases(const std::string& job, const Answer& slurm, const fs::path& spool,
                                std::vector<std::string>& notes) {
  Search search(job, slurm, notes);
  if (!spool.empty()) {
    for (const uid_t user : slurm.owner ? std::set{*slurm.owner} : users_of(spool)) {
      const fs::path own = spool::names_for(spool, user)[0];
      if (slurm.owner && spool::is_folder_of(own, user) && access(own.c_str(), R_OK) != 0)
        notes.push_back(own.string() + " is not yours to read");
      for (const fs::path& folder : spool::cases_of(spool, user)) search.look_at(folder, true);
    }
  }
  std::set<fs::path> places = {fs::current_path()};
  for (const Attempt& attempt : slurm.attempts) places.insert(attempt.work_dir);
  for (const fs::path& place : places) {
    for (const fs::path& folder : entries_of(place)) search.look_at(folder, false);
  }

  std::vector<JobCase> cases = std::move(search.cases);
  const auto is_own = [](const JobCase& found) { return found.owner == geteuid(); };
  if (std::ranges::any_of(cases, is_own)) std::erase_if(cases, std::not_fn(is_own));
  for (const JobCase& found : cases) {
    if (found.owner == cases[0].owner) continue;
    throw InputError("job " + job,
                     fmt::format("{} and {} are of different users, and Slurm does not say whose job "
                                 "it was: name the folder instead",
                                 cases[0].folder.string(), found.folder.string()));
  }
  std::ranges::sort(cases, {}, &JobCase::written);
  return cases;
}

fs::path submitted_from(const JobCase& found) {
  auto variables = variables_of(found.folder);
  return variables ? (*variables)["SLURM_SUBMIT_DIR"] : "";
}

}  // namespace inquest::scheduler
