#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <span>

#include "analyzer/diagnose/facts/layers.h"
#include "analyzer/diagnose/facts/recorded.h"
#include "analyzer/diagnose/facts/wording.h"

namespace inquest {
namespace {

// Keeps the graph small when thousands of ranks wait for thousands.
constexpr std::size_t kMostAwaited = 16;
constexpr std::size_t kListed = 6;

const Activity& activity_of(const Process& process) {
  static const Activity none;
  return process.activity ? *process.activity : none;
}

bool is_blocking(const Call& call) {
  return call.progress == Progress::awaited ||
         (call.progress == Progress::in_call && !call.name.starts_with("MPI_I"));
}

std::string call_text(const Process& process, const Call& call) {
  const bool to_a_rank = !call.transfers.empty() && call.transfers.back().tag;
  return fmt::format("{}{} at {}", call.name,
                     to_a_rank ? " " + transfer_text(call.transfers.back(), call.communicator) : "",
                     site_text(stack_to(process, call.progress, call.site)));
}

class WaitGraph {
 public:
  explicit WaitGraph(Case& job) : processes_(job.processes), waits_(job.processes.size()) {
    for (std::size_t index = 0; index < processes_.size(); ++index) {
      for (const Communicator& communicator : activity_of(processes_[index]).communicators) {
        if (communicator.name.empty() || communicator.name == "MPI_COMM_SELF") continue;
        members_[communicator.name][communicator.rank] = {index, communicator.collectives};
        ranks_[{communicator.name, index}] = communicator.rank;
      }
    }
    for (std::size_t index = 0; index < processes_.size(); ++index) {
      if (processes_[index].state == State::waiting) add_waits_of(index);
    }
  }

  // The same collective must come at the same turn in every member.
  void note_mismatch() {
    using Callers = std::vector<std::pair<std::size_t, const Call*>>;
    std::map<std::pair<std::string_view, std::int64_t>, std::map<std::string, Callers>> turns;
    for (std::size_t index = 0; index < processes_.size(); ++index) {
      for (const Call& call : activity_of(processes_[index]).calls) {
        if (!call.sequence || !members_.contains(call.communicator)) continue;
        const auto root = call.transfers.empty() ? std::nullopt : call.transfers[0].peer;
        const std::string form = call.name + (root ? fmt::format(" with root {}", *root) : "");
        Callers& callers = turns[{call.communicator, *call.sequence}][form];
        if (callers.empty() || callers.back().first != index) callers.emplace_back(index, &call);
      }
    }
    const auto differs = std::ranges::find_if(turns, [](const auto& turn) { return turn.second.size() > 1; });
    if (differs == turns.end()) return;

    // The fewest are the odd ones out.
    std::size_t fewest = processes_.size();
    for (const auto& [form, callers] : differs->second) fewest = std::min(fewest, callers.size());
    std::vector<std::size_t> odd;
    std::vector<std::string> lines;
    for (const auto& [form, callers] : differs->second) {
      const auto& [index, call] = callers.front();
      lines.push_back(fmt::format("{}{} called {} at {}", process_text(processes_[index]),
                                  callers.size() > 1 ? fmt::format(" and {} more", callers.size() - 1) : "",
                                  form, site_text(stack_to(processes_[index], call->progress, call->site))));
      for (const auto& caller : callers) {
        if (callers.size() == fewest) odd.push_back(caller.first);
      }
    }
    lines.resize(std::min(lines.size(), kListed));
    blame(odd, "mismatch", true, fmt::to_string(fmt::join(lines, "\n")),
          fmt::format("collective {}", differs->first.second + 1));
  }

  void note_cycle() {
    enum class Mark { fresh, on_path, done };
    std::vector marks(waits_.size(), Mark::fresh);
    for (std::size_t start = 0; start < waits_.size(); ++start) {
      if (marks[start] != Mark::fresh) continue;
      // Each process of the path, and how many of its waits have been followed.
      std::vector<std::pair<std::size_t, std::size_t>> path = {{start, 0}};
      while (!path.empty()) {
        auto& [index, followed] = path.back();
        marks[index] = followed < waits_[index].size() ? Mark::on_path : Mark::done;
        if (marks[index] == Mark::done) {
          path.pop_back();
          continue;
        }
        const std::size_t next = waits_[index][followed++].process;
        if (marks[next] == Mark::fresh) path.emplace_back(next, 0);
        if (marks[next] != Mark::on_path) continue;
        blame_cycle({std::ranges::find(path, next, &std::pair<std::size_t, std::size_t>::first), path.end()});
        return;
      }
    }
  }

  // A process outside MPI holds the job up if another waits for it, or if it waits for its GPU.
  void note_stragglers() {
    std::map<std::size_t, std::pair<std::size_t, const Call*>> waiters;
    for (std::size_t index = 0; index < waits_.size(); ++index) {
      for (const Wait& wait : waits_[index]) waiters.try_emplace(wait.process, index, wait.call);
    }
    for (std::size_t index = 0; index < processes_.size(); ++index) {
      const Process& process = processes_[index];
      if (process.state != State::running || !process.activity) continue;
      const std::string reason = gpu_wait_of(process);
      const auto waiter = waiters.find(index);
      if (reason.empty() && waiter == waiters.end()) continue;
      std::string text = fmt::format("{} is {}", process_text(process),
                                     reason.empty() ? "outside MPI" : "waiting for its GPU");
      const std::vector<std::string>& kernels = process.activity->kernels;
      if (!reason.empty() && !kernels.empty() && !kernels[0].empty())
        text += ", where it last launched " + kernels[0];
      if (waiter != waiters.end()) {
        const Process& other = processes_[waiter->second.first];
        text += fmt::format("\n{} waits for it in {}", process_text(other),
                            call_text(other, *waiter->second.second));
      }
      blame({index}, reason.empty() ? "straggler" : reason, true, text, site_text(process.stack));
    }
  }

  // Needs every rank's record, since a silent one may still be at work.
  void note_stuck_finalize(const Fact& job_ranks) {
    std::vector<std::size_t> ranks;
    for (const auto& [rank, member] : members_["MPI_COMM_WORLD"]) {
      if (processes_[member.process].state == State::waiting) ranks.push_back(member.process);
    }
    if (FactValue(std::ssize(ranks)) == job_ranks.value && not_finalizing().empty())
      blame(ranks, "finalize", true, "every rank is in MPI_Finalize", "waiting");
  }

 private:
  struct Member {
    std::size_t process;
    std::int64_t collectives;
  };
  struct Wait {
    std::size_t process;
    const Call* call;
    bool certain;  // otherwise this is one of several operations, of which some may be complete
  };

  static std::string gpu_wait_of(const Process& process) {
    const auto has = [&](Layer layer) { return std::ranges::count(process.frames(), layer, layer_of) > 0; };
    const std::vector<std::string>& kernels = activity_of(process).kernels;
    if (has(Layer::nccl) || (has(Layer::cuda) && !kernels.empty() && kernels[0].starts_with("nccl")))
      return "nccl";
    return has(Layer::cuda) ? "cuda" : "";
  }

  // Whether the peer has posted the other half, so that the two do not wait for each other.
  [[nodiscard]] bool is_answered(std::size_t index, const Call& call, const Transfer& transfer,
                                 std::size_t peer) const {
    const int rank = ranks_.at({call.communicator, index});
    return std::ranges::any_of(activity_of(processes_[peer]).calls, [&](const Call& other) {
      return is_active(other.progress) && other.communicator == call.communicator &&
             std::ranges::any_of(other.transfers, [&](const Transfer& half) {
               return half.tag && half.receives != transfer.receives &&
                      (half.peer == rank || half.peer == Transfer::kAny) &&
                      (half.tag == transfer.tag || half.tag == Transfer::kAny ||
                       transfer.tag == Transfer::kAny);
             });
    });
  }

  // Members that have not reached the collective. It is worked out once for all who wait in it.
  const std::vector<std::size_t>& absent_from(const std::string& communicator, std::int64_t sequence) {
    const auto [absent, is_new] = absent_.try_emplace({communicator, sequence});
    for (const auto& [rank, member] : members_[communicator]) {
      if (!is_new || absent->second.size() == kMostAwaited) break;
      if (member.collectives <= sequence) absent->second.push_back(member.process);
    }
    return absent->second;
  }

  std::vector<std::size_t> awaited_in(std::size_t index, const Call& call) {
    std::vector<std::size_t> awaited;
    if (call.name == "MPI_Finalize") return not_finalizing();
    if (!ranks_.contains({call.communicator, index})) return awaited;
    if (call.sequence) return absent_from(call.communicator, *call.sequence);
    const auto& members = members_[call.communicator];
    for (const Transfer& transfer : call.transfers) {
      const auto peer = transfer.tag && transfer.peer ? members.find(*transfer.peer) : members.end();
      if (peer != members.end() && !is_answered(index, call, transfer, peer->second.process))
        awaited.push_back(peer->second.process);
    }
    return awaited;
  }

  const std::vector<std::size_t>& not_finalizing() {
    const auto [absent, is_new] = absent_.try_emplace({"", 0});
    for (const auto& [rank, member] : members_["MPI_COMM_WORLD"]) {
      if (!is_new || absent->second.size() == kMostAwaited) break;
      const std::vector<Call>& calls = activity_of(processes_[member.process]).calls;
      if (calls.empty() || calls[0].name != "MPI_Finalize") absent->second.push_back(member.process);
    }
    return absent->second;
  }

  void add_waits_of(std::size_t index) {
    auto& activity = processes_[index].activity;
    if (!activity) return;
    std::size_t operations = 0;
    for (const Call& call : activity->calls) {
      if (is_blocking(call))
        operations += call.sequence || call.name == "MPI_Finalize" ? 1 : call.transfers.size();
    }
    for (const Call& call : activity->calls) {
      if (!is_blocking(call) || waits_[index].size() >= kMostAwaited) continue;
      for (const std::size_t peer : awaited_in(index, call)) {
        waits_[index].push_back({peer, &call, operations == 1});
        activity->waits_for.push_back(peer);
      }
    }
  }

  void blame_cycle(std::span<const std::pair<std::size_t, std::size_t>> cycle) {
    std::vector<std::size_t> members;
    std::vector<std::string> lines;
    bool certain = true;
    for (const auto& [index, followed] : cycle) {
      const Wait& wait = waits_[index][followed - 1];
      certain &= wait.certain;
      members.push_back(index);
      if (lines.size() == kListed) continue;
      lines.push_back(fmt::format("{} waits for {} in {}", process_text(processes_[index]),
                                  process_text(processes_[wait.process]),
                                  call_text(processes_[index], *wait.call)));
    }
    if (cycle.size() > kListed) lines.push_back(fmt::format("and so on, through {} ranks", cycle.size()));
    blame(members, "cycle", certain, fmt::to_string(fmt::join(lines, "\n")), "cycle");
  }

  void blame(const std::vector<std::size_t>& indices, const std::string& reason, bool certain,
             const std::string& text, const std::string& label) {
    for (const std::size_t index : indices) {
      Process& process = processes_[index];
      const Evidence evidence{text, process.origin, label};
      process.facts.set_if_unknown("wait.reason", reason, evidence);
      process.facts.set_if_unknown("wait.certain", certain, evidence);
    }
  }

  std::vector<Process>& processes_;
  std::vector<std::vector<Wait>> waits_;
  std::map<std::string, std::map<int, Member>> members_;
  std::map<std::pair<std::string, std::size_t>, int> ranks_;
  std::map<std::pair<std::string, std::int64_t>, std::vector<std::size_t>> absent_;
};

}  // namespace

void derive_waits(Case& job) {
  if (job.nodes.empty()) return;
  WaitGraph graph(job);
  graph.note_mismatch();
  graph.note_cycle();
  graph.note_stragglers();
  if (const Fact* ranks = job.facts.find("job.ranks")) graph.note_stuck_finalize(*ranks);
}

}  // namespace inquest
