#include "analyzer/triage/hardware.h"

#include <re2/re2.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "analyzer/diagnose/fingerprint.h"

namespace inquest {
namespace {

// A link has two ends.
constexpr std::size_t kMostNodes = 2;

// Launchers shorten a name that other tools print in full.
std::string node_name(const std::string& host) {
  const bool is_address = host.find_first_not_of("0123456789.") == std::string::npos;
  const std::string name = is_address ? host : host.substr(0, host.find('.'));
  return name == "localhost" ? "" : name;
}

// The driver's own name for the GPU that it complains of.
std::string gpu_named_in(const Finding& finding) {
  static const RE2 name(
      R"((GPU-[0-9a-f]{8}-[0-9a-f-]{27})|(?:PCI:|GPU ?)(?:0000)?([0-9a-fA-F]{4}:[0-9a-fA-F]{2}:[0-9a-fA-F]{2}))");
  for (const Evidence& evidence : finding.evidence) {
    std::string uuid;
    std::string address;
    if (!RE2::PartialMatch(evidence.text, name, &uuid, &address)) continue;
    for (char& digit : address) digit = static_cast<char>(std::tolower(digit));
    return uuid + address;
  }
  return "";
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
  std::string gpu = blames_gpu ? gpu_named_in(*best) : "";
  if (gpu.empty() && gpus.size() == 1) gpu = *gpus.begin();
  // Every node has a GPU of that index or address.
  if (hosts.size() == 1 ? !gpu.empty() : gpu.starts_with("GPU-"))
    hardware.push_back({hosts.size() == 1 ? *hosts.begin() : "", gpu});
  return hardware;
}

}  // namespace inquest
