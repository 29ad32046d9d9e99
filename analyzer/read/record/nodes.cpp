#include "analyzer/read/record/nodes.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <csignal>
#include <sstream>

#include "analyzer/read/state/read_state.h"

namespace inquest::record {
namespace {

// Only what was written during the job, about one of its processes or about none.
void read_kernel_log(const store::Node& node, const std::string& log, std::span<Process> processes,
                     Origin origin, Case& job) {
  static const RE2 stamped(R"((?:<\d+>)?\[\s*(\d+\.\d+)\]\s*(.*))");
  static const RE2 about(R"((?:pid=|Killed process )(\d+))");
  std::istringstream lines(log);
  for (std::string line; std::getline(lines, line);) {
    double seconds = 0;
    std::string text;
    if (!RE2::FullMatch(line, stamped, &seconds, &text)) continue;
    if (static_cast<double>(node.booted) + (seconds * 1e9) < static_cast<double>(node.started)) continue;
    std::int64_t pid = 0;
    if (!RE2::PartialMatch(text, about, &pid)) {
      if (text.find("Xid") != std::string::npos) job.messages.push_back({text, origin});
      continue;
    }
    const auto process = std::ranges::find(processes, pid, [](const Process& known) { return known.id.pid; });
    if (process == processes.end()) continue;
    process->messages.push_back({text, origin});
    if (text.find("Killed process") != std::string::npos)
      process->facts.set("process.oom_killed", true, {text, origin, "kernel"});
  }
}

// Of the innermost cgroup that counts them: an outer one also holds other jobs.
std::optional<std::int64_t> oom_kills(const std::string& state) {
  std::int64_t kills = 0;
  return RE2::PartialMatch(state, R"(: oom_kill (\d+))", &kills) ? std::optional(kills) : std::nullopt;
}

void read_memory_state(const std::string& before, const std::string& after, std::span<Process> processes,
                       Origin origin) {
  const auto kills_before = oom_kills(before);
  const auto kills_after = oom_kills(after);
  if (!kills_before || !kills_after) return;
  std::string text =
      fmt::format("the OOM killer struck {} times in the job's cgroup", *kills_after - *kills_before);
  if (std::uint64_t limit = 0;
      RE2::PartialMatch(after, R"(memory\.(?:max|limit_in_bytes): (\d{1,15})\n)", &limit)) {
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

void read_probes(const store::Node& node, std::span<const store::Probe> probes, std::span<Process> processes,
                 Origin origin, Facts& facts, Case& job) {
  std::string memory_before;
  std::string memory_after;
  const bool uses_gpu = facts.find("job.uses_gpu") != nullptr;
  for (const store::Probe& probe : probes) {
    if (probe.node != node.id) continue;
    if (const std::string complaint = complaint_about(probe, uses_gpu); !complaint.empty()) {
      job.warnings.push_back(fmt::format("{} on {} {}", probe.name, node.host, complaint));
    }
    if (probe.outcome != "ok") continue;
    if (probe.name == "kernel log") {
      read_kernel_log(node, probe.output, processes, origin, job);
    } else if (probe.name.starts_with("memory")) {
      (probe.name == "memory" ? memory_after : memory_before) = probe.output;
    } else {
      read_probe_output(probe.output, origin, facts);
    }
  }
  read_memory_state(memory_before, memory_after, processes, origin);
}

}  // namespace inquest::record
