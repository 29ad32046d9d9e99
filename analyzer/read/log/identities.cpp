#include "analyzer/read/log/identities.h"

#include "analyzer/case/host_list.h"
#include "analyzer/read/log/reports.h"

namespace inquest::logs {
namespace {

std::uint64_t bare_pid_key(const ProcessId& id, int run) {
  return key_of({.pid = id.pid}, run);
}

}  // namespace

bool may_be_same_host(std::string_view one, std::string_view other) {
  return one.empty() || other.empty() || short_name(one) == short_name(other);
}

std::optional<std::uint64_t> Identities::pid_key(const ProcessId& id, int run) {
  if (!id.pid) return std::nullopt;
  return key_of({short_name(id.host), id.pid}, run);
}

std::optional<std::uint64_t> Identities::rank_key(const ProcessId& id, int run) {
  if (!id.rank) return std::nullopt;
  return key_of({.rank = id.rank}, run);
}

void Identities::learn(const ProcessId& id, int run) {
  if (!id.pid) return;
  if (!id.host.empty()) {
    auto& host = host_by_pid_.try_emplace(bare_pid_key(id, run), id.host).first->second;
    if (host && !may_be_same_host(*host, id.host)) host.reset();
  }
  const auto by_rank = rank_key(id, run);
  if (!by_rank) return;
  rank_by_pid_.try_emplace(pid_key(id, run).value_or(0), id.rank);
  auto& process = pid_by_rank_.try_emplace(*by_rank, std::pair(id.host, *id.pid)).first->second;
  if (process && process->second != id.pid) process.reset();
}

void Identities::complete(ProcessId& id, int run) const {
  if (id.pid && id.host.empty()) {
    const auto host = host_by_pid_.find(bare_pid_key(id, run));
    if (host != host_by_pid_.end()) id.host = host->second.value_or("");
  }
  if (id.pid && !id.rank) {
    const auto rank = rank_by_pid_.find(pid_key(id, run).value_or(0));
    if (rank != rank_by_pid_.end()) id.rank = rank->second;
  }
  const auto by_rank = rank_key(id, run);
  const auto found = by_rank ? pid_by_rank_.find(*by_rank) : pid_by_rank_.end();
  if (found == pid_by_rank_.end()) return;
  if (const auto& process = found->second; !process) {
    id.rank.reset();
  } else if (!id.pid) {
    id.pid = process->second;
    if (!process->first.empty()) id.host = process->first;
  }
}

}  // namespace inquest::logs
