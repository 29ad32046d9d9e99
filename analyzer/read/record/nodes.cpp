#include "analyzer/read/record/nodes.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <map>
#include <sstream>

#include "analyzer/read/record/gpus.h"
#include "analyzer/read/state/read_state.h"

namespace inquest::record {
namespace {

// These are a program's doing, so on a shared GPU they may be another job's. Any other Xid hits all who use
// the GPU, whichever pid it names.
bool is_own_doing(int xid) {
  constexpr std::array kOfOneProgram = {8, 13, 31, 32, 43, 45, 68, 69, 94, 109};
  return std::ranges::count(kOfOneProgram, xid) > 0;
}

bool has_sticky_error(const Process& process) {
  return process.activity && process.activity->sticky_error;
}

// Only what was written during the job, about its processes or its GPUs. Returns whether that tells of an
// uncorrected ECC error.
bool read_kernel_log(const store::Node& node, const std::string& log, const Gpus& gpus,
                     std::span<Process> processes, Origin origin, Case& job) {
  static const RE2 stamped(R"((?:<\d+>)?\[\s*(\d+\.\d+)\]\s*(?:\[ *[TC]\d+\] )?(.*))");
  static const RE2 about(R"((?:pid=|Killed process )(\d+))");
  static const RE2 event(R"(\bXid \((?:PCI:)?([^)]*)\): (\d+))");
  constexpr std::array kOfEcc = {48, 94, 95, 140, 171, 172};
  // The driver leaves the pid out of some lines. Those are this job's only if it has felt such a fault.
  const bool lost_context = std::ranges::any_of(processes, has_sticky_error);
  bool ecc = false;
  std::istringstream lines(log);
  for (std::string line; std::getline(lines, line);) {
    double seconds = 0;
    std::string text;
    if (!RE2::FullMatch(line, stamped, &seconds, &text)) continue;
    if (static_cast<double>(node.booted) + (seconds * 1e9) < static_cast<double>(node.started)) continue;
    std::int64_t pid = 0;
    std::string address;
    int xid = 0;
    const bool has_pid = RE2::PartialMatch(text, about, &pid);
    const bool on_own_gpu = RE2::PartialMatch(text, event, &address, &xid) &&
                            gpus.may_concern_job(address, xid) &&
                            (!is_own_doing(xid) || (!has_pid && lost_context));
    auto process = std::ranges::find(processes, pid, [](const Process& known) { return known.id.pid; });
    if (process == processes.end() && !on_own_gpu && text.find("SXid") == std::string::npos) continue;
    ecc |= std::ranges::count(kOfEcc, xid) > 0;
    // It goes to a process of this node, so that the finding names the node and no other.
    if (process == processes.end()) process = std::ranges::min_element(processes, {}, &Process::state);
    (process == processes.end() ? job.messages : process->messages).push_back({text, origin});
    if (text.find("Killed process") != std::string::npos && process != processes.end())
      process->facts.set("process.oom_killed", true, {text, origin, "kernel"});
  }
  return ecc;
}

// The counters run from the loading of the driver. They count for this job only if the kernel's log shows
// such an error in its time or, where that log cannot be read, if a CUDA call of the job failed.
void note_ecc(const Gpus& gpus, std::optional<bool> logged, std::span<Process> processes, Origin origin,
              Facts& facts) {
  if (!facts.find("gpu.uncorrected_ecc")) return;
  const bool in_job = logged.value_or(std::ranges::any_of(processes, has_sticky_error));
  const std::int64_t errors = in_job ? gpus.uncorrected_errors() : 0;
  facts.set("gpu.uncorrected_ecc", errors,
            {fmt::format("the job's GPUs count {} uncorrected ECC errors", errors), origin, "nvidia-smi"});
}

void note_fabric(const Gpus& gpus, const std::string& manager, Origin origin, Facts& facts) {
  const std::optional<std::string> problem = gpus.fabric_problem();
  if (manager.find("is not running") != std::string::npos && problem != "") {
    facts.set("gpu.fabric_ready", false,
              {"the node has NVSwitches, but nv-fabricmanager is not running", origin, "fabric"});
  } else if (problem || manager.find("is running") != std::string::npos) {
    facts.set("gpu.fabric_ready", problem.value_or("").empty(), {problem.value_or(""), origin, "fabric"});
  }
}

struct Port {
  bool up = false;
  std::int64_t drops = 0;
};

// By names such as "mlx5_0 port 1" and "hsn0".
std::map<std::string, Port> ports_in(re2::StringPiece listing) {
  static const RE2 entry(R"(/sys/class/\w+/([^/]+)/(?:ports/(\d+)/)?(?:counters/)?(\w+): (.*))");
  std::map<std::string, Port> ports;
  for (std::string device, number, file, value;
       RE2::FindAndConsume(&listing, entry, &device, &number, &file, &value);) {
    Port& port = ports[number.empty() ? device : fmt::format("{} port {}", device, number)];
    if (file == "state" || file == "operstate") port.up = value == "up" || value.ends_with(": ACTIVE");
    if (file == "link_downed" || file == "carrier_down_count")
      port.drops = std::strtoll(value.c_str(), nullptr, 10);
  }
  return ports;
}

// A port that has always been down is only one without a cable.
void note_ports(const store::Node& node, const std::string& before, const std::string& after, Origin origin,
                Facts& facts) {
  std::map<std::string, Port> now = ports_in(after);
  facts.set("network.active_ports",
            std::ranges::count_if(now,
                                  [](const auto& port) {
                                    return port.second.up && port.first.find(" port ") != std::string::npos;
                                  }),
            {.origin = origin});
  for (const auto& [name, port] : ports_in(before)) {
    if (!port.up || (now[name].up && now[name].drops <= port.drops)) continue;
    facts.set("network.port_lost", now[name].up ? "briefly" : "for good",
              {fmt::format("{} on {} went down during the job{}", name, node.host,
                           now[name].up ? ", and came back" : ""),
               origin, "network"});
    if (!now[name].up) return;
  }
}

// Of the innermost cgroup that counts them: an outer one also holds other jobs.
std::optional<std::int64_t> oom_kills(const std::string& state) {
  static const RE2 count(R"(: oom_kill (\d+))");
  std::int64_t kills = 0;
  return RE2::PartialMatch(state, count, &kills) ? std::optional(kills) : std::nullopt;
}

void read_memory_state(const std::string& before, const std::string& after, std::span<Process> processes,
                       Origin origin) {
  const auto kills_before = oom_kills(before);
  const auto kills_after = oom_kills(after);
  if (!kills_before || !kills_after) return;
  std::string text =
      fmt::format("the OOM killer struck {} times in the job's cgroup", *kills_after - *kills_before);
  static const RE2 most(R"(memory\.(?:max|limit_in_bytes): (\d{1,15})\n)");
  if (std::uint64_t limit = 0; RE2::PartialMatch(after, most, &limit)) {
    text += fmt::format(", whose limit is {} MiB", limit >> 20);
  }
  for (Process& process : processes) {
    if (process.state != State::killed || process.signal.value_or(SIGKILL) != SIGKILL) continue;
    process.facts.set_if_unknown("process.oom_killed", *kills_after > *kills_before,
                                 {text, origin, "memory"});
  }
}

// A machine without a GPU, or a user who may not read the kernel's log, is nothing to warn of.
std::string complaint_about(const store::Probe& probe, bool uses_gpu) {
  if (probe.outcome == "timeout") return "did not finish in time";
  if (probe.outcome == "pending") return "had not finished when the record was written";
  const bool expected =
      probe.name == "ompi_info" || (probe.name == "nvidia-smi" && uses_gpu && probe.outcome == "failed");
  if (!expected || probe.outcome == "ok") return "";
  return probe.outcome == "missing"
             ? "was not found"
             : "failed: " + probe.output.substr(0, std::min<std::size_t>(probe.output.find('\n'), 200));
}

}  // namespace

void read_probes(const store::Node& node, std::span<const store::Probe* const> probes,
                 std::span<Process> processes, Origin origin, Facts& facts, Case& job) {
  constexpr std::array<std::string_view, 7> kOwnForms = {"kernel log", "memory",           "memory at start",
                                                         "network",    "network at start", "fabric manager",
                                                         "libraries"};
  std::map<std::string, std::string> outputs;
  std::map<std::string, std::vector<std::string>> complaints;  // with the probes that each is about
  const bool uses_gpu = facts.find("job.uses_gpu") != nullptr;
  for (const store::Probe* probe : probes) {
    complaints[complaint_about(*probe, uses_gpu)].push_back(probe->name);
    if (probe->outcome != "ok") continue;
    outputs[probe->name] = probe->output;
    if (std::ranges::count(kOwnForms, probe->name) == 0) read_probe_output(probe->output, origin, facts);
  }
  complaints.erase("");
  for (const auto& [complaint, names] : complaints)
    job.warnings.push_back(fmt::format("{} on {} {}", fmt::join(names, ", "), node.host, complaint));
  const Gpus gpus(outputs["nvidia-smi"], processes);
  std::optional<bool> ecc_logged;
  if (outputs.contains("kernel log"))
    ecc_logged = read_kernel_log(node, outputs["kernel log"], gpus, processes, origin, job);
  note_ecc(gpus, ecc_logged, processes, origin, facts);
  note_fabric(gpus, outputs["fabric manager"], origin, facts);
  if (outputs.contains("network"))
    note_ports(node, outputs["network at start"], outputs["network"], origin, facts);
  read_memory_state(outputs["memory at start"], outputs["memory"], processes, origin);
}

}  // namespace inquest::record
