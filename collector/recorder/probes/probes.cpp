#include "collector/recorder/probes/probes.h"

#include <unistd.h>

#include <filesystem>
#include <sstream>
#include <thread>

#include "collector/recorder/probes/command.h"
#include "collector/recorder/probes/node_state.h"
#include "collector/recorder/rows/environment.h"
#include "collector/symbols/places.h"

namespace inquest::recorder {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

// Lets a probe that is being killed report what it had printed.
constexpr auto kGrace = 200ms;

std::string loaded(const Snapshot& process, std::initializer_list<std::string_view> names) {
  for (const Snapshot::Mapping& mapping : process.mappings) {
    if (std::ranges::any_of(names, [&](auto name) { return file_name(mapping.path).starts_with(name); }))
      return mapping.path;
  }
  return "";
}

bool is_ready(const std::shared_future<store::Probe>& probe) {
  return probe.wait_for(0s) == std::future_status::ready;
}

bool loads(const std::string& program, const std::string& library, std::vector<std::string> environment,
           Clock::time_point deadline) {
  environment.emplace_back("LD_TRACE_LOADED_OBJECTS=1");
  std::istringstream words(run_command({program}, environment, deadline).output);
  std::error_code ignored;
  for (std::string word; words >> word;) {
    if (word.starts_with('/') && fs::equivalent(word, library, ignored)) return true;
  }
  return false;
}

// The tool that was installed with the library. One on the PATH may describe another build, so it counts only
// if it loads that very library. With no library, any will do.
std::string find_tool(const std::string& name, const std::string& library, const std::string& path,
                      const std::vector<std::string>& environment, Clock::time_point deadline) {
  const auto runs = [](const fs::path& program) { return access(program.c_str(), X_OK) == 0; };
  if (!library.empty()) {
    fs::path folder = fs::path(library).parent_path();
    if (folder.filename().string().ends_with("-linux-gnu")) folder = folder.parent_path();
    if (const fs::path beside = folder.parent_path() / "bin" / name; runs(beside)) return beside;
  }
  std::istringstream folders(path);
  for (std::string folder; std::getline(folders, folder, ':');) {
    const fs::path program = fs::path(folder) / name;
    if (program.is_absolute() && runs(program) &&
        (library.empty() || loads(program, library, environment, deadline))) {
      return program;
    }
  }
  return "";
}

// Nearly all of ompi_info's half a megabyte is the help and the default of each parameter, which the version
// implies. The values that choose a transport or switch CUDA on stay in any case.
std::string without_defaults(const std::string& ompi_info) {
  const auto has = [](const std::string& line, std::initializer_list<std::string_view> marks) {
    return std::ranges::any_of(marks, [&](auto mark) { return line.find(mark) != std::string::npos; });
  };
  std::string kept;
  std::string value;
  std::istringstream lines(ompi_info);
  for (std::string line; std::getline(lines, line);) {
    line += '\n';
    if (!line.starts_with("mca:") || has(line, {":version:\"component", ":version:component"})) {
      kept += line;
    } else if (has(line, {":value:"}) && !has(line, {":enumerator:", ":help:"})) {
      value = line;
    } else if (has(line, {":source:"}) && !has(line, {":help:"}) &&
               (!line.ends_with(":default\n") ||
                has(line, {"cuda_support:", ":btl:source", ":pml:source", ":accelerator:source"}))) {
      kept += value + line;
    }
  }
  return kept;
}

}  // namespace

Probes::Probes(const Snapshot& process, const std::string& mpi_library, bool with_library_tools)
    : deadline_(Clock::now() + duration_option("INQUEST_PROBE_TIMEOUT").value_or(5s)),
      path_(std::string(process.variable("PATH")) + ":/usr/bin:/usr/local/bin") {
  // The process's own variables, since they change what ompi_info reports; but a probe is no rank.
  for (const std::string& entry : process.environment) {
    const std::string name = entry.substr(0, entry.find('='));
    if (name != "LD_PRELOAD" && !name.starts_with("PMI_") && !is_secret(name)) environment_.push_back(entry);
  }
  if (with_library_tools) start_library_tools(process, mpi_library);
  start_tool("nvidia-smi", {"nvidia-smi", "-q", "-x"}, "");
  start("driver version", read_driver_version);
  start("platform", read_platform);
  start("network", read_network);
  start("fabric manager", read_fabric_manager);
  start("kernel log", read_kernel_log);
  start("memory", read_memory_state);
}

void Probes::start_library_tools(const Snapshot& process, const std::string& mpi_library) {
  const std::string mpi =
      !mpi_library.empty() ? mpi_library
                           : loaded(process, {"libmpi.so", "libmpich.so", "libmpi_ibm.so", "libmpi_abi.so"});
  if (!mpi.empty() && !loaded(process, {"libopen-pal"}).empty()) {
    start_tool("ompi_info", {"ompi_info", "--parsable", "--all"}, mpi);
  } else if (!mpi.empty()) {
    start_tool("mpichversion", {"mpichversion"}, mpi);
  }
  if (const std::string ucx = loaded(process, {"libucs.so"}); !ucx.empty())
    start_tool("ucx_info", {"ucx_info", "-v"}, ucx);
}

// The thread is detached: reading from a sick driver may never return.
void Probes::start(const std::string& name, std::function<store::Probe()> probe) {
  std::packaged_task<store::Probe()> task([probe = std::move(probe)] {
    try {
      return probe();
    } catch (const std::exception& error) {
      return store::Probe{.outcome = "failed", .output = error.what()};
    }
  });
  running_.emplace_back(name, task.get_future());
  try {
    std::thread(std::move(task)).detach();
  } catch (const std::system_error& error) {
    // The job may have died because it had reached its limit of processes.
    std::promise<store::Probe> failed;
    failed.set_value({.outcome = "failed", .output = error.what()});
    running_.back().second = failed.get_future();
  }
}

void Probes::start_tool(const std::string& name, const std::vector<std::string>& command,
                        const std::string& library) {
  start(name, [command = command, library, path = path_, environment = environment_,
               deadline = deadline_]() mutable {
    const std::string program = find_tool(command[0], library, path, environment, deadline);
    if (program.empty()) return store::Probe{.command = command[0], .outcome = "missing"};
    command[0] = program;
    store::Probe probe = run_command(command, environment, deadline);
    if (file_name(program) == "ompi_info") probe.output = without_defaults(probe.output);
    return probe;
  });
}

bool Probes::finished() const {
  return Clock::now() > deadline_ + kGrace ||
         std::ranges::all_of(running_, [](const auto& probe) { return is_ready(probe.second); });
}

std::vector<store::Probe> Probes::rows() const {
  std::vector<store::Probe> rows;
  for (const auto& [name, probe] : running_) {
    rows.push_back(is_ready(probe)
                       ? probe.get()
                       : store::Probe{.outcome = Clock::now() > deadline_ ? "timeout" : "pending"});
    rows.back().name = name;
  }
  return rows;
}

}  // namespace inquest::recorder
