#include "analyzer/cli/run.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "analyzer/cli/analyze.h"
#include "analyzer/installation.h"
#include "analyzer/read/inputs.h"
#include "analyzer/read/log/read_log.h"
#include "analyzer/read/record/case_folder.h"
#include "analyzer/report/terminal.h"
#include "analyzer/report/text.h"
#include "analyzer/run/forwarding.h"
#include "analyzer/run/job.h"
#include "analyzer/run/node_files.h"
#include "analyzer/run/recorders.h"
#include "collector/agent/flight/rendezvous.h"

namespace inquest {
namespace {

namespace fs = std::filesystem;

constexpr int kCannotRun = 126;
constexpr int kNotFound = 127;

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

void say(const std::string& text) {
  std::fputs(printable(text).c_str(), stderr);
}

// A folder that holds no case yet. One that the user named must be free; a default gets a number.
fs::path free_folder(const std::string& given, const std::string& stem) {
  const auto is_free = [](const fs::path& path) {
    return !fs::exists(path) || (fs::is_directory(path) && fs::is_empty(path));
  };
  fs::path folder = fs::absolute(given.empty() ? stem : given).lexically_normal();
  if (!folder.has_filename()) folder = folder.parent_path();
  if (!given.empty() && !is_free(folder))
    throw std::runtime_error(given + " is in the way: name a new or an empty folder");
  for (int number = 2; !is_free(folder); ++number)
    folder.replace_filename(fmt::format("{}.{}", stem, number));
  return folder;
}

std::string default_stem() {
  for (const char* name : {"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID"}) {
    // Steps of one batch job may run side by side.
    if (!variable(name).empty())
      return fmt::format("inquest-{}-{}", fs::path(variable(name)).filename().string(), getpid());
  }
  return fmt::format("inquest-{}", getpid());
}

std::string agent_path(bool check) {
  const fs::path path = installation_folder() / (check ? "lib/libinquest-check.so" : "lib/libinquest.so");
  if (!fs::exists(path)) throw std::runtime_error(path.string() + " is missing");
  if (path.string().find_first_of(" :") != std::string::npos) {
    throw std::runtime_error(path.string() +
                             " cannot be preloaded: the loader splits a path at spaces and colons");
  }
  return path;
}

// What the agent needs to do as the options say.
Settings agent_variables(const RunOptions& options, const std::string& agent) {
  const auto before = [](const std::string& own, const std::string& rest) {
    return rest.empty() ? own : own + ":" + rest;
  };
  Settings variables = {{"LD_PRELOAD", before(agent, variable("LD_PRELOAD"))},
                        {"ASAN_OPTIONS", before("verify_asan_link_order=0", variable("ASAN_OPTIONS"))}};
  if (!options.folder.empty()) variables["INQUEST_DIR"] = fs::absolute(options.folder);
  if (options.check) variables["INQUEST_CHECK"] = "1";
  if (options.gpu_dump) variables["INQUEST_GPU_DUMP"] = "1";
  if (options.hang_timeout) variables["INQUEST_HANG_TIMEOUT"] = fmt::to_string(*options.hang_timeout);
  return variables;
}

Settings job_variables(const RunOptions& options, const std::string& agent, const fs::path& folder) {
  constexpr std::size_t kLongestCommand = 32 << 10;
  std::string command;
  for (const std::string& word : options.command) command += word + flight::kWordSeparator;
  Settings variables = {{"INQUEST_DIR", folder},
                        {"INQUEST_FORWARDER", own_program()},
                        {"INQUEST_JOB", fmt::format("run-{}", getpid())}};
  if (command.size() < kLongestCommand) variables["INQUEST_COMMAND"] = command;
  variables.merge(agent_variables(options, agent));
  return variables;
}

// As in `mpirun -np 4 inquest run ./app`, where each rank would get a case and a verdict of its own. An
// interactive shell of a scheduler has such variables too.
bool is_one_of_many_ranks(const Command& command) {
  const auto is_many = [](const char* name) { return std::strtol(variable(name).c_str(), nullptr, 10) > 1; };
  return Launch(command).launcher.empty() && isatty(STDIN_FILENO) == 0 &&
         std::ranges::any_of(std::array{"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}, is_many);
}

// Returns the exit status.
int explain_failed_start(const std::string& program, int error) {
  std::string hint;
  if (std::error_code ignored;
      error == ENOENT && program.find('/') == std::string::npos && fs::exists(program, ignored)) {
    hint = "; for the one in this folder, write " + shell_quote("./" + program);
  } else if (error == ENOENT && program.find(' ') != std::string::npos) {
    hint = "; give the command as separate words, without quotes around it";
  }
  complain(fmt::format("{}: {}{}", program, std::strerror(error), hint));
  return error == ENOENT ? kNotFound : kCannotRun;
}

JobResult run_with_agent(const Command& command, Settings variables, const std::string& agent) {
  Settings environment = variables;
  environment.merge(own_environment());
  Forwarded launch = forwarded(command, find_program(command[0], environment), environment, agent);
  launch.variables.merge(variables);
  return run_job(launch.command, launch.variables);
}

std::string shown(const fs::path& folder) {
  const fs::path relative = folder.lexically_proximate(fs::current_path());
  return shell_quote((relative.string().starts_with("..") ? folder : relative).string());
}

// Returns why the output could not be kept, or nothing.
std::string save_output(const fs::path& folder, const std::string& output) {
  umask(0077);
  std::error_code error;
  fs::create_directories(folder, error);
  std::ofstream file(folder / kOutputLog, std::ios::binary);
  if (file << output << std::flush) return "";
  if (!error) error.assign(errno, std::generic_category());
  std::error_code ignored;
  fs::remove(folder / kOutputLog, ignored);
  return error.message();
}

// A job that succeeds leaves nothing, even if one of its helpers crashed. A script may also end well after
// its MPI job has not; that case stays.
bool discard_unless_ranks_failed(const fs::path& folder, bool folder_was_there, const LinePatterns& wanted) {
  const Case job = read_inputs({folder}, wanted);
  const bool ranks_failed = std::ranges::any_of(job.processes, [](const Process& process) {
    const Fact* phase = process.facts.find("mpi.phase");
    return phase && to_string(phase->value) != "none";
  });
  if (ranks_failed) return false;
  for (const std::string& file : job.sources) fs::remove(file);
  if (std::error_code ignored; !folder_was_there) fs::remove(folder, ignored);
  return true;
}

void diagnose_job(const RunOptions& options, const JobResult& result, const fs::path& folder,
                  bool folder_was_there) {
  std::error_code ignored;
  const bool launch_failed = result.wait_status != 0 && !Launch(options.command).launcher.empty();
  if (launch_failed || (fs::is_directory(folder, ignored) && !fs::is_empty(folder, ignored)))
    wait_for_node_files(folder);
  const bool recorded = fs::is_directory(folder, ignored) && !fs::is_empty(folder, ignored);
  if (result.wait_status == 0 && !recorded) return;
  const Catalogue catalogue = load_catalogue();
  if (result.wait_status == 0 &&
      discard_unless_ranks_failed(folder, folder_was_there, catalogue.line_patterns))
    return;

  const std::string not_saved = save_output(folder, result.output);
  const bool has_case = recorded || not_saved.empty();
  Case job = has_case ? read_inputs({folder}, catalogue.line_patterns) : Case();
  if (!not_saved.empty()) read_log_text(result.output, "the output", catalogue.line_patterns, job);
  job.commands = {options.command};
  job.ran_under_inquest = true;
  const Diagnosis diagnosis = diagnose(std::move(job), catalogue);
  // A program that failed in its own way, such as with a usage message, has said all there is to say.
  if (!recorded && diagnosis.findings.empty() && diagnosis.groups.empty()) {
    fs::remove(folder / kOutputLog, ignored);
    if (!folder_was_there) fs::remove(folder, ignored);
    return;
  }
  say("\n" + to_text(diagnosis, Detail::brief));
  say(has_case ? fmt::format("\nCase: {0}/      Share it: inquest report {0}\n", shown(folder))
               : fmt::format("\nNo case was kept: {}: {}\n", folder.string(), not_saved));
}

int status_of(const JobResult& result) {
  if (WIFEXITED(result.wait_status)) return WEXITSTATUS(result.wait_status);
  const int signal = WTERMSIG(result.wait_status);
  // A shell stops its script only if the interrupted command died of the signal.
  if (signal == result.interrupted_by && signal != SIGQUIT && signal != SIGXCPU) {
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, signal);
    raise(signal);
    sigprocmask(SIG_UNBLOCK, &only, nullptr);
  }
  return 128 + signal;
}

}  // namespace

int run(RunOptions options) {
  // Fixes are printed in this form.
  if (as_assignment(options.command[0])) options.command.insert(options.command.begin(), "env");
  JobResult result;
  fs::path folder;
  bool folder_was_there = false;
  try {
    const std::string agent = agent_path(options.check);
    if (is_one_of_many_ranks(options.command))
      return explain_failed_start(options.command[0],
                                  become(options.command, agent_variables(options, agent)));
    folder = free_folder(options.folder, default_stem());
    folder_was_there = fs::exists(folder);
    const Settings variables = job_variables(options, agent, folder);
    result = run_with_agent(options.command, variables, agent);
    wait_for_recorder(variables.at("INQUEST_JOB"), folder);
  } catch (const StartError& error) {
    return explain_failed_start(options.command[0], error.code().value());
  } catch (const std::exception& error) {
    complain(error.what());
    return kRunFailed;
  }
  // Whatever goes wrong from here on, the job's status stands.
  try {
    diagnose_job(options, result, folder, folder_was_there);
  } catch (const std::exception& error) {
    complain(error.what());
  }
  return status_of(result);
}

int print_forwarded(const std::string& executable, const std::vector<std::string>& command) {
  const Forwarded launch =
      forwarded(command, executable, own_environment(), agent_path(variable("INQUEST_CHECK") == "1"));
  if (launch == Forwarded{command}) return 0;
  for (const auto& [name, value] : launch.variables) fmt::print("{}={}{}", name, value, '\0');
  fmt::print("{}", '\0');
  for (const std::string& word : launch.command) fmt::print("{}{}", word, '\0');
  fmt::print("{}", flight::kEndOfLaunch);
  return 0;
}

int snapshot(const SnapshotOptions& options) {
  const fs::path folder = free_folder(options.folder, "inquest-snapshot");
  snapshot_job(options.pid, folder);
  const Catalogue catalogue = load_catalogue();
  fmt::print("{}",
             to_text(diagnose(read_inputs({folder}, catalogue.line_patterns), catalogue), Detail::brief));
  fmt::print("{}", printable(fmt::format("\nCase: {}/\n", shown(folder))));
  return 0;
}

}  // namespace inquest
