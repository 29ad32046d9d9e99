#include "analyzer/triage/hardware.h"

#include <re2/re2.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <sstream>

#include "analyzer/case/ascii.h"
#include "analyzer/case/host_list.h"
#include "analyzer/diagnose/fingerprint.h"
#include "analyzer/read/log/log_file.h"

namespace inquest {
namespace {

// A link has two ends.
constexpr std::size_t kMostNodes = 2;

std::string node_name(const std::string& host) {
  const std::string name = short_name(host);
  return name == "localhost" ? "" : name;
}

// The reader drops the system log's label from a message, so the line is read again.
std::string host_in_system_log(const std::string& path, std::uint64_t number) {
  static const RE2 label(R"(\d\S* ([\w.-]+) kernel: )");
  std::string line;
  std::vector<std::string> ignored;
  const auto find_line = [&](std::string_view text) {
    while (!text.empty() && number > 0) {
      const std::size_t end = std::min(text.find('\n'), text.size() - 1);
      if (number == 1 && line.empty()) line = text.substr(0, end + 1);
      if (text[end] == '\n') --number;
      text.remove_prefix(end + 1);
    }
  };
  if (std::filesystem::is_regular_file(path)) logs::stream_log(path, find_line, ignored);
  std::string host;
  RE2::PartialMatch(line, label, &host);
  return host;
}

// Empty if it is not known, as in a record of several nodes.
std::string host_at(const Origin& origin, const Case& job) {
  if (!origin.source) return "";
  if (origin.line > 0) return host_in_system_log(job.sources.at(*origin.source), origin.line);
  std::set<std::string> hosts;
  for (const Process& process : job.processes) {
    if (process.origin.source == origin.source) hosts.insert(process.id.host);
  }
  return hosts.size() == 1 ? *hosts.begin() : "";
}

// The GPU that the driver complains of, by its own name for it.
Hardware named_in(const Finding& finding, const Case& job) {
  static const RE2 name(
      R"((GPU-[0-9a-f]{8}-[0-9a-f-]{27})|(?:PCI:|GPU ?)(?:0000)?((?i:[0-9a-f]{4}(?::[0-9a-f]{2}){2})))");
  for (const Evidence& evidence : finding.evidence) {
    std::string uuid;
    std::string address;
    if (!RE2::PartialMatch(evidence.text, name, &uuid, &address)) continue;
    return {node_name(host_at(evidence.origin, job)), uuid + lowered(address)};
  }
  return {};
}

// The one GPU that holds a recorded process's memory. The process counts only those that it may see.
std::string gpu_used_by(const Process& process) {
  if (!process.memory) return "";
  std::set<int> used;
  for (const Allocation& allocation : process.memory->live) {
    if (allocation.device && allocation.location == Location::device) used.insert(*allocation.device);
  }
  const Fact* visible = process.facts.find("env.CUDA_VISIBLE_DEVICES");
  if (!visible) return used.size() == 1 ? std::to_string(*used.begin()) : "";
  std::vector<std::string> names;
  std::istringstream list(to_string(visible->value));
  for (std::string name; std::getline(list, name, ',');) names.push_back(name);
  if (names.size() == 1) return names[0];
  const bool is_listed = used.size() == 1 && static_cast<std::size_t>(*used.begin()) < names.size();
  return is_listed ? names[*used.begin()] : "";
}

}  // namespace

std::vector<Hardware> hardware_of(const Diagnosis& diagnosis) {
  const Finding* best = diagnosis.findings.empty() ? nullptr : diagnosis.findings.data();
  const bool blames_gpu = best && best->signature->cause.starts_with("gpu-");
  const Hardware named = blames_gpu ? named_in(*best, diagnosis.job) : Hardware();
  if (!named.host.empty()) return {{named.host}, named};
  // The scheduler stops a job on whichever nodes it has.
  if (best && best->signature->cause == "time-limit") return {};

  std::set<std::string> hosts;
  std::set<std::string> gpus;
  if (const Group* group = decisive_group(diagnosis)) {
    for (const std::size_t index : group->processes) {
      const Process& process = diagnosis.job.processes[index];
      hosts.insert(node_name(process.id.host));
      if (blames_gpu) gpus.insert(gpu_used_by(process));
    }
  }
  hosts.erase("");
  if (hosts.size() > kMostNodes) return {};

  std::vector<Hardware> hardware;
  hardware.reserve(hosts.size() + 1);
  for (const std::string& host : hosts) hardware.push_back({host});
  const std::string gpu = named.gpu.empty() && gpus.size() == 1 ? *gpus.begin() : named.gpu;
  // Every node has a GPU of that index or address.
  if (hosts.size() == 1 ? !gpu.empty() : gpu.starts_with("GPU-"))
    hardware.push_back({hosts.size() == 1 ? *hosts.begin() : "", gpu});
  return hardware;
}

}  // namespace inquest
