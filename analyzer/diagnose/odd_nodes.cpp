#include "analyzer/diagnose/odd_nodes.h"

#include <algorithm>
#include <map>

namespace inquest {
namespace {

using HostsByValue = std::map<std::string_view, Hosts>;

// What most nodes have. Of two halves, the one without the first failure. End if every node goes its own way.
HostsByValue::const_iterator usual_of(const HostsByValue& values, const std::string& first_host) {
  std::size_t nodes = 0;
  for (const auto& [value, hosts] : values) nodes += hosts.size();
  return std::ranges::find_if(values, [&](const auto& entry) {
    const Hosts& hosts = entry.second;
    return hosts.size() * 2 > nodes ||
           (hosts.size() * 2 == nodes && std::ranges::count(hosts, first_host) == 0);
  });
}

}  // namespace

std::vector<Oddity> find_odd_nodes(const Case& job, const std::string& first_host) {
  std::map<std::string_view, HostsByValue> traits;
  for (const Node& node : job.nodes) {
    for (const auto& [trait, value] : node.traits) traits[trait][value].push_back(node.host);
  }
  std::vector<Oddity> oddities;
  for (const auto& [trait, values] : traits) {
    const auto usual = usual_of(values, first_host);
    if (usual == values.end()) continue;
    for (const auto& [value, hosts] : values) {
      if (value == usual->first) continue;
      oddities.push_back({hosts, std::string(trait), std::string(value), std::string(usual->first),
                          usual->second.size(), std::ranges::count(hosts, first_host) > 0});
    }
  }
  // An installation that differs does so in dozens of libraries, which must not bury the rest.
  std::ranges::stable_sort(oddities, {}, [](const Oddity& oddity) {
    return std::tuple(!oddity.has_first_failure, oddity.trait.find(".so") != std::string::npos,
                      oddity.hosts.size());
  });
  return oddities;
}

}  // namespace inquest
