#include "analyzer/read/scheduler/job_output.h"

#include <fmt/format.h>
#include <glob.h>
#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "analyzer/read/input_error.h"
#include "analyzer/read/log/log_file.h"
#include "collector/recorder/spool/layout.h"

namespace inquest::scheduler {
namespace {

namespace fs = std::filesystem;

// For KillWait, and for a file server's clock.
constexpr std::int64_t kSlack = 60;

// scontrol before 24.05 fills in only the plainest of sbatch's patterns.
std::string glob_for(const std::string& name, const Attempt& attempt) {
  static const RE2 piece(R"((?s)%(\d{0,2})([A-Za-z])|%?(\C))", RE2::Latin1);
  const std::size_t split = attempt.job.find('_');
  std::string pattern;
  re2::StringPiece rest(name);
  for (std::string width, letter, plain; RE2::Consume(&rest, piece, &width, &letter, &plain);) {
    const auto padded = [&](const std::string& number) {
      return fmt::format("{:0>{}}", number, width.empty() ? 0 : std::min(std::stoi(width), 10));
    };
    if (letter.empty()) {
      pattern += plain.find_first_of("*?[\\") == std::string::npos ? plain : '\\' + plain;
    } else if (letter == "j" || letter == "J") {
      pattern += padded(attempt.number);
    } else if (letter == "A") {
      pattern += padded(attempt.job.substr(0, split));
    } else {
      pattern += letter == "a" && split != std::string::npos ? padded(attempt.job.substr(split + 1)) : "*";
    }
  }
  return pattern;
}

std::set<std::string> named_by_slurm(const Attempt& attempt) {
  std::set<std::string> files;
  for (const std::string& name : attempt.output) {
    if (name.empty()) continue;
    glob_t found{};
    if (glob(glob_for(attempt.work_dir / name, attempt).c_str(), 0, nullptr, &found) == 0)
      files.insert(found.gl_pathv, found.gl_pathv + found.gl_pathc);
    globfree(&found);
  }
  return files;
}

bool has_id(const fs::path& file, const Attempt& attempt) {
  static const RE2 number(R"(0*(\d+(?:_\d+)?))");
  const std::string name = file.filename();
  re2::StringPiece rest(name);
  for (std::string id; RE2::FindAndConsume(&rest, number, &id);) {
    if (id == attempt.job || id == attempt.number) return true;
  }
  return false;
}

bool written_by(const struct stat& file, const Standing& job) {
  return job.start && file.st_mtime + kSlack >= *job.start &&
         (!job.end || file.st_mtime <= *job.end + kSlack);
}

std::set<std::string> named_after_job(const Attempt& attempt) {
  static const RE2 ending(R"(\.((std)?(out|err)|output|error|log|[oe]\d*))");
  std::set<std::string> files = {attempt.work_dir / ("slurm-" + attempt.job + ".out")};
  for (const fs::path& file : spool::entries_of(attempt.work_dir)) {
    struct stat status{};
    if (RE2::FullMatch(file.extension().string(), ending) && has_id(file, attempt) &&
        stat(file.c_str(), &status) == 0 && written_by(status, attempt.standing))
      files.insert(file);
  }
  return files;
}

// Why a file cannot serve; empty if it can. With --open-mode=append it also holds the earlier attempts.
std::string flaw_in_text(const std::string& file, const Attempt& attempt) {
  struct Enough {};
  static const RE2 requeued(
      R"(\*\*\* JOB \d+ ON \S+ CANCELLED AT \S+ DUE TO (JOB REQUEUE|PREEMPTION|NODE FAILURE))");
  const std::string& state = attempt.standing.state;
  int own_ends = state == "PREEMPTED" || state == "NODE_FAIL" || state == "REQUEUED" ? 1 : 0;
  try {
    std::vector<std::string> ignored;
    const auto take = [&](std::string_view text) {
      if (attempt.restarts == 0) throw Enough();
      for (re2::StringPiece rest(text); RE2::FindAndConsume(&rest, requeued);) --own_ends;
    };
    logs::stream_log(file, take, ignored);
  } catch (const Enough&) {
    return "";
  } catch (const InputError& error) {
    return std::string(error.what()).substr(file.size() + 2);
  }
  return own_ends < 0 ? "it also holds an earlier attempt" : "";
}

}  // namespace

std::vector<std::string> find_output(const Attempt& attempt, uid_t owner, std::vector<std::string>& notes) {
  const bool is_named = !std::ranges::all_of(attempt.output, &std::string::empty);
  std::vector<std::string> files;
  for (const std::string& file : is_named ? named_by_slurm(attempt) : named_after_job(attempt)) {
    struct stat status{};
    if (stat(file.c_str(), &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0) continue;
    const bool reused =
        attempt.standing.start && !has_id(file, attempt) && !written_by(status, attempt.standing);
    const std::string flaw = status.st_uid != owner ? "it belongs to another user"
                             : reused               ? "it was not last written during the job"
                                                    : flaw_in_text(file, attempt);
    if (flaw.empty()) {
      files.push_back(file);
    } else {
      notes.push_back(fmt::format("{} was left out: {}", file, flaw));
    }
  }
  return files;
}

}  // namespace inquest::scheduler
