#include "analyzer/read/record/traits.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <cstdlib>
#include <set>

namespace inquest::record {
namespace {

// Not those that follow the node's memory, such as the number of processes.
void note_limits(const ProcessRows& rows, Node& node) {
  static const RE2 limit(
      R"(Max (locked memory|open files|stack size|address space|data size|file size) +(\w+) +(\w+) +(\w+))");
  // The agent lets a dying process open so many more files, to record it.
  constexpr int kSpareDescriptors = 16;
  const bool had_last_word = rows.process->fate != "alive" && rows.process->fate != "vanished";
  re2::StringPiece limits(rows.program->limits);
  for (std::string name, soft, hard, unit; RE2::FindAndConsume(&limits, limit, &name, &soft, &hard, &unit);) {
    if (name == "open files" && had_last_word && soft != hard)
      soft = std::to_string(std::strtoull(soft.c_str(), nullptr, 10) - kSpareDescriptors);
    node.traits["limit on " + name] = soft == "unlimited" || unit != "bytes" ? soft : soft + " bytes";
  }
}

// Each line is a path and a build ID.
void note_libraries(std::string_view listing, Node& node) {
  while (!listing.empty()) {
    const std::string_view line = listing.substr(0, listing.find('\n'));
    listing.remove_prefix(std::min(listing.size(), line.size() + 1));
    const std::size_t space = line.rfind(' ');
    const std::size_t slash = line.rfind('/', space);
    if (space == std::string_view::npos || slash == std::string_view::npos) continue;
    const std::string_view file = line.substr(slash + 1, space - slash - 1);
    const std::string_view build = line.substr(space + 1);
    const std::string_view bare = file.substr(0, file.find_last_not_of("0123456789.") + 1);
    // One process may load two libraries of one name.
    std::string& value = node.traits[std::string(bare.ends_with(".so") ? bare : file)];
    value += fmt::format("{}{} (build {})", value.empty() ? "" : " and ", file, build);
  }
}

// Ranks that are each given a GPU of their own differ by design, and so do the UUIDs of GPUs.
void note_visible_devices(std::span<const Process> processes, Node& node) {
  static const RE2 uuid(R"((GPU|MIG)-[\w/-]+)");
  std::set<std::string> values;
  for (const Process& process : processes) {
    const Fact* fact = process.facts.find("env.CUDA_VISIBLE_DEVICES");
    std::string value = !fact ? "not set" : to_string(fact->value);
    if (value.find('-') != std::string::npos) RE2::GlobalReplace(&value, uuid, "…");
    if (process.id.rank) values.insert(value.empty() ? "empty" : value);
  }
  if (values.empty()) return;
  node.traits["CUDA_VISIBLE_DEVICES"] =
      values.size() > 1 ? fmt::format("{} by rank", fmt::join(values, " | ")) : *values.begin();
}

}  // namespace

void note_traits(const store::Node& row, std::span<const store::Probe* const> probes,
                 std::span<const ProcessRows> process_rows, std::span<const Process> processes, Node& node) {
  node.traits["kernel"] = row.system;
  for (const auto& [trait, name] : {std::pair("NVIDIA driver", "gpu.driver_version"),
                                    {"GPU", "gpu.model"},
                                    {"number of GPUs", "gpu.count"},
                                    {"number of active RDMA ports", "network.active_ports"}}) {
    if (const Fact* fact = node.facts.find(name)) node.traits[trait] = to_string(fact->value);
  }
  if (const Fact* ready = node.facts.find("gpu.fabric_ready"))
    node.traits["NVSwitch fabric"] = std::get<bool>(ready->value) ? "ready" : "not ready";
  if (!process_rows.empty()) note_limits(process_rows[0], node);
  for (const store::Probe* probe : probes) {
    if (probe->name == "libraries") note_libraries(probe->output, node);
  }
  note_visible_devices(processes, node);
}

}  // namespace inquest::record
