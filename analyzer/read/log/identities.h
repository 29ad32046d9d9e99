#pragma once

#include <optional>
#include <unordered_map>

#include "analyzer/case/case.h"

namespace inquest::logs {

// "node01" and "node01.cluster" are one host, and an unknown one may be any.
bool may_be_same_host(std::string_view one, std::string_view other);

// Ties ranks to pids and pids to hosts, as lines that show both do.
class Identities {
 public:
  void learn(const ProcessId& id, int run);

  // Adds what is known from elsewhere. A number that stood before the lines of several processes, as CTest's
  // does, is no rank and is removed.
  void complete(ProcessId& id, int run) const;

  // Keys under which a process is found.
  static std::optional<std::uint64_t> pid_key(const ProcessId& id, int run);
  static std::optional<std::uint64_t> rank_key(const ProcessId& id, int run);

 private:
  // An empty value means that the answers conflict.
  std::unordered_map<std::uint64_t, std::optional<int>> rank_by_pid_;
  std::unordered_map<std::uint64_t, std::optional<std::pair<std::string, std::int64_t>>> pid_by_rank_;
  std::unordered_map<std::uint64_t, std::optional<std::string>> host_by_pid_;
};

}  // namespace inquest::logs
