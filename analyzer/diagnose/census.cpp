#include "analyzer/diagnose/census.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "analyzer/case/ascii.h"
#include "analyzer/case/host_list.h"
#include "analyzer/case/launch.h"
#include "analyzer/diagnose/facts/first_failure.h"

namespace inquest {
namespace {

constexpr std::int64_t kMostRanks = 1 << 24;

std::string text_in(const Facts& facts, std::string_view name) {
  const Fact* fact = facts.find(name);
  return fact ? to_string(fact->value) : "";
}

std::optional<std::int64_t> number_in(const Facts& facts, std::string_view name) {
  constexpr std::int64_t kAbsurd = 1'000'000'000;
  const auto number = whole_number(text_in(facts, name));
  return number < kAbsurd ? number : std::nullopt;
}

struct Reporter {
  std::set<std::string> names;
  std::set<int> ranks;
  std::int64_t size = 0;  // how many ranks it had, recorded or not
};

class Count {
 public:
  explicit Count(const Case& job)
      : job_(job), size_(std::min(number_in(job.facts, "job.ranks").value_or(0), kMostRanks)) {
    for (const Node& node : job.nodes) reporters_[node.host].names = {short_name(node.host)};
    for (const Process& process : job.processes) {
      if (process.activity) add(process);
    }
    absent_ = size_;
    for (const auto& [host, reporter] : reporters_) {
      absent_ -= reporter.size;
      fullest_ = std::max(fullest_, reporter.size);
    }
  }

  [[nodiscard]] Census result() const {
    Census census{.reported = job_.nodes.size(), .expected = number_in(job_.facts, "job.nodes")};
    const auto reported = std::ssize(job_.nodes);
    if (reported == 0) return census;
    if (size_ > 0 && absent_ <= 0) census.expected = reported;
    if (census.expected) census.expected = std::max(*census.expected, reported);
    if (census.expected == reported) return census;

    Hosts missing = job_.silent_hosts;
    for (const Hosts& list : lists()) {
      if (missing.empty()) missing = missing_from(list, census.expected);
    }
    const auto is_full = [&](const auto& reporter) { return reporter.second.size == fullest_; };
    if (!missing.empty()) {
      census.expected = reported + std::ssize(missing);
    } else if (!census.expected && reported > 1 && size_ > 0 && size_ % fullest_ == 0 &&
               std::ranges::all_of(reporters_, is_full)) {
      census.expected = size_ / fullest_;
    }
    if (!lost_) return census;
    census.silent = std::move(missing);
    for (int rank = 0; rank < size_; ++rank) {
      if (!ranks_.contains(rank)) census.silent_ranks.push_back(rank);
    }
    return census;
  }

 private:
  void add(const Process& process) {
    Reporter& reporter = reporters_[process.id.host];
    for (const char* name :
         {"env.SLURMD_NODENAME", "env.PMIX_HOSTNAME", "env.MPIR_CVAR_CH3_INTERFACE_HOSTNAME"})
      reporter.names.insert(short_name(text_in(process.facts, name)));
    if (!process.id.rank) return;
    if (!sample_) sample_ = &process.facts;
    reporter.ranks.insert(*process.id.rank);
    ranks_.insert(ranks_.end(), *process.id.rank);
    reporter.size = std::max(reporter.size, std::ssize(reporter.ranks));
    for (const char* name : {"env.OMPI_COMM_WORLD_LOCAL_SIZE", "env.MPI_LOCALNRANKS",
                             "env.JSM_NAMESPACE_LOCAL_SIZE", "env.PALS_LOCAL_SIZE"})
      reporter.size = std::max(reporter.size, number_in(process.facts, name).value_or(0));
    if (lost_) return;
    const std::string phase = text_in(process.facts, "mpi.phase");
    lost_ = (phase == "running" || phase == "starting") &&
            text_in(job_.nodes[0].facts, "record.reason") != "snapshot";
  }

  // Each may be the list of the job's nodes.
  [[nodiscard]] std::vector<Hosts> lists() const {
    if (!sample_) return {};
    std::vector<Hosts> all;
    for (const char* name : {"env.INQUEST_NODELIST", "env.SLURM_STEP_NODELIST", "env.SLURM_JOB_NODELIST"})
      all.push_back(expand_hosts(text_in(*sample_, name)));
    if (!job_.commands.empty()) all.push_back(Launch(job_.commands.back()).hosts());
    // Open MPI 4's starts with the node of mpirun, which need not have ranks.
    const std::string daemons = text_in(*sample_, "env.OMPI_MCA_orte_node_regex");
    Hosts hosts = expand_hosts(daemons.substr(0, daemons.find('@')));
    all.push_back(hosts);
    if (!hosts.empty()) all.emplace_back(hosts.begin() + 1, hosts.end());
    return all;
  }

  // Empty unless the list has just the nodes of the job: a host file may well have more.
  [[nodiscard]] Hosts missing_from(const Hosts& list, std::optional<std::int64_t> expected) const {
    const std::int64_t total =
        expected.value_or(std::ssize(job_.nodes) + ((absent_ + fullest_ - 1) / fullest_));
    if (std::ssize(list) != total) return {};
    std::set<std::string> known;
    for (const auto& [host, reporter] : reporters_)
      known.insert(reporter.names.begin(), reporter.names.end());
    Hosts missing = list;
    std::erase_if(missing, [&](const std::string& host) { return known.contains(short_name(host)); });
    if (missing.size() == list.size()) missing = missing_by_place(list);
    return missing.size() + job_.nodes.size() == list.size() ? missing : Hosts();
  }

  // For a list of addresses. Launchers fill its nodes in order, but may start with their own.
  [[nodiscard]] Hosts missing_by_place(Hosts list) const {
    const auto is_remote_address = [](const std::string& host) {
      return host.find('.') != std::string::npos && short_name(host) == host && host != "127.0.0.1";
    };
    if (std::ssize(list) * fullest_ != size_ || !std::ranges::all_of(list, is_remote_address)) return {};
    for (const auto& [host, reporter] : reporters_) {
      if (reporter.ranks.empty() || *reporter.ranks.begin() < 0 || *reporter.ranks.rbegin() >= size_)
        return {};
      const std::int64_t place = *reporter.ranks.begin() / fullest_;
      if (*reporter.ranks.rbegin() / fullest_ != place) return {};
      list[place].clear();
    }
    std::erase(list, "");
    return list;
  }

  const Case& job_;
  std::int64_t size_;
  std::int64_t absent_ = 0;  // ranks on nodes that did not report
  std::int64_t fullest_ = 1;
  std::map<std::string, Reporter> reporters_;
  std::set<int> ranks_;
  const Facts* sample_ = nullptr;  // of a rank
  bool lost_ = false;
};

}  // namespace

Census take_census(Case& job) {
  Census census = Count(job).result();
  if (census.reported == 0) return census;
  if (census.expected) job.facts.set("job.nodes", *census.expected);
  if (census.silent_ranks.empty()) return census;

  const auto reported = static_cast<std::int64_t>(census.reported);
  const std::string names = compress_hosts(census.silent);
  if (!names.empty()) job.facts.set("nodes.silent_hosts", names);
  const std::int64_t silent = census.expected.value_or(0) - reported;
  job.facts.set(
      "nodes.silent", silent > 0 && silent <= reported ? "few" : "many",
      {.text = (names.empty() ? fmt::format("the node of rank {}", census.silent_ranks[0]) : names) +
               " left no record",
       .label = "silent"});
  // A node was alive if its launcher could still tell how one of its ranks ended.
  const auto ended_on_silent_node = [&](const Process& process) {
    return !process.activity && process.state <= State::killed &&
           (std::ranges::binary_search(census.silent_ranks, process.id.rank.value_or(-1)) ||
            std::ranges::count(census.silent, process.id.host) > 0);
  };
  const bool only_victims = std::ranges::none_of(job.processes, failed_by_itself) &&
                            std::ranges::none_of(job.processes, ended_on_silent_node);
  job.facts.set("nodes.only_victims", only_victims,
                {.text = only_victims ? "no recorded rank failed by itself" : "", .label = "others"});
  return census;
}

}  // namespace inquest
