#include "analyzer/doctor/prober.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "analyzer/doctor/child.h"
#include "analyzer/installation.h"
#include "analyzer/read/inputs.h"
#include "analyzer/read/log/read_log.h"
#include "analyzer/read/record/case_folder.h"

namespace inquest::doctor {
namespace {

namespace fs = std::filesystem;

// The longest wait is for the driver or MPI to start. Once that has been timed, a hang is declared sooner.
constexpr double kFirstHangTimeout = 15;
constexpr double kLeastHangTimeout = 5;
constexpr double kStartsToAHang = 4;

// The working directory is the likeliest to be shared with the other nodes.
fs::path make_folder(const std::string& given) {
  if (!given.empty()) {
    if (fs::exists(given) && (!fs::is_directory(given) || !fs::is_empty(given)))
      throw std::runtime_error(given + " is in the way: name a new or an empty folder");
    fs::create_directories(given);
    return given;
  }
  std::string name = fs::absolute("inquest-doctor-XXXXXX");
  if (mkdtemp(name.data())) return name;
  name = fs::temp_directory_path() / "inquest-doctor-XXXXXX";
  if (!mkdtemp(name.data())) throw std::system_error(errno, std::generic_category(), name);
  return name;
}

// Returns what is left.
std::string remove_answers(const fs::path& log) {
  std::ostringstream text;
  text << std::ifstream(log).rdbuf();
  std::string rest = without_answers(text.str());
  std::ofstream(log) << rest;
  return rest;
}

}  // namespace

Prober::Prober(ProberOptions options)
    : options_(std::move(options)),
      inquest_(own_program()),
      probe_(inquest_.parent_path() / probe::kName),
      hang_timeout_(options_.hang_timeout.value_or(kFirstHangTimeout)) {
  if (!fs::exists(probe_)) throw std::runtime_error(probe_.string() + " is missing");
  // It would stop the probe at the very calls that are to be tried.
  unsetenv("INQUEST_CHECK");
  folder_ = make_folder(options_.folder);
}

Prober::~Prober() {
  if (std::error_code ignored; options_.folder.empty()) fs::remove_all(folder_, ignored);
}

Run Prober::launch(const Command& launcher, probe::Mode mode, const Places& places,
                   const std::set<std::string>& sick_hosts) {
  Run run{.folder = folder_ / fmt::format("launch-{}", ++launches_)};
  Command command = {inquest_, "run", "-o", run.folder, "--hang-timeout", fmt::to_string(hang_timeout_),
                     "--"};
  Settings variables;
  auto word = launcher.begin();
  for (; word != launcher.end(); ++word) {
    const auto assignment = as_assignment(*word);
    if (!assignment) break;
    variables[assignment->first] = assignment->second;
  }
  command.insert(command.end(), word, launcher.end());
  // A launcher may drop an empty word.
  command.insert(command.end(), {probe_, options_.mpi_library, std::string(name_in(probe::kModeNames, mode)),
                                 fmt::format("{},", fmt::join(places, ","))});
  command.insert(command.end(), sick_hosts.begin(), sick_hosts.end());
  const ChildResult result = run_child(command, variables, options_.launch_timeout);

  run.answers = read_answers(result.out);
  run.timed_out = result.timed_out;
  // Not every launcher passes on the status of its ranks.
  run.failed = result.timed_out || result.wait_status != 0 ||
               std::ranges::any_of(run.answers.ranks, [](const Rank& rank) { return !rank.has(Key::done); });
  run.output = fs::exists(run.folder / kOutputLog) ? remove_answers(run.folder / kOutputLog)
                                                   : without_answers(result.out) + result.err;
  const std::string own_failure = "inquest: ";
  if (run.answers.ranks.empty() && result.err.starts_with(own_failure))
    throw std::runtime_error(
        result.err.substr(own_failure.size(), result.err.find('\n') - own_failure.size()));
  if (!run.failed && !run.answers.complete(places.size())) {
    throw std::runtime_error(fmt::format(
        "{} the probe: `{}` must start the program that follows it, and pass on the output of every rank",
        run.answers.ranks.empty() ? "nothing came from" : "lines are missing from", shell_line(launcher)));
  }

  std::int64_t start = -1;
  for (const Rank& rank : run.answers.ranks) start = std::max(start, rank.number(Key::ready).value_or(-1));
  if (!options_.hang_timeout && mode != probe::Mode::no_gpu && sick_hosts.empty() && start >= 0)
    hang_timeout_ = std::max(kLeastHangTimeout, kStartsToAHang * static_cast<double>(start) / 1000);
  return run;
}

Case case_of(const Run& run, const std::string& line, const LinePatterns& wanted) {
  const std::string output = line + "\n\n" + run.output;
  if (fs::exists(run.folder / kOutputLog)) {
    std::ofstream(run.folder / kOutputLog) << output;
    return read_inputs({run.folder}, wanted);
  }
  Case job;
  read_log_text(output, "the output", wanted, job);
  return job;
}

}  // namespace inquest::doctor
