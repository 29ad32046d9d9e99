#include "analyzer/diagnose/facts/first_failure.h"

#include <algorithm>
#include <csignal>
#include <limits>
#include <map>

namespace inquest {
namespace {

constexpr std::int64_t kMillisecond = 1'000'000;
constexpr std::int64_t kNever = std::numeric_limits<std::int64_t>::max();

// The order of ends within this time of each other cannot be trusted: on one node; on nodes that left
// MPI_Init together; and on nodes that were only started together.
constexpr std::int64_t kSameMoment = 50 * kMillisecond;
constexpr std::int64_t kSameInit = 1000 * kMillisecond;
constexpr std::int64_t kSameStart = 5000 * kMillisecond;
// A clock that nothing corrects drifts by less than one part in so many.
constexpr std::int64_t kDrift = 10'000;

// Of ends at the same moment, the likeliest to have been the first comes first.
enum class Suspicion { own_failure, killed_outside_mpi, failed_in_mpi, killed_in_mpi, none };

bool is(const Process& process, std::string_view name, const FactValue& value) {
  const Fact* fact = process.facts.find(name);
  return fact && fact->value == value;
}

Suspicion suspicion_of(const Process& process) {
  if (is(process, "process.oom_killed", true) && process.activity) return Suspicion::own_failure;
  const bool in_mpi = process.facts.find("mpi.call") != nullptr;
  if (process.state > State::killed || process.signal == SIGTERM) return Suspicion::none;
  if (process.state == State::killed)
    return in_mpi ? Suspicion::killed_in_mpi : Suspicion::killed_outside_mpi;
  // A library that loses a peer ends the process, with no more than a general error.
  const bool gave_up = process.state == State::aborted && in_mpi &&
                       !is(process, "process.ending", "mpi_abort") &&
                       (!process.facts.find("mpi.error_class") || is(process, "mpi.error_class", "other"));
  return gave_up ? Suspicion::failed_in_mpi : Suspicion::own_failure;
}

// No rank leaves MPI_Init before all have entered it, so that is one moment on every node, whatever its clock
// says. Returns how far the times can be trusted between nodes.
std::int64_t align_clocks(Case& job) {
  const bool by_init =
      std::ranges::all_of(job.nodes, [](const Node& node) { return node.mpi_started.has_value(); });
  std::map<std::string_view, std::int64_t> zeros;
  for (const Node& node : job.nodes) zeros[node.host] = by_init ? node.mpi_started.value_or(0) : node.started;
  for (Process& process : job.processes) {
    // A stranger's record may hold any number.
    const auto sane = [](std::int64_t time) { return std::clamp<std::int64_t>(time, 0, kNever / 2); };
    if (process.ended_at) process.ended_after = sane(*process.ended_at) - sane(zeros[process.id.host]);
  }
  return by_init ? kSameInit : kSameStart;
}

}  // namespace

void derive_first_failure(Case& job) {
  const std::int64_t doubt = align_clocks(job);
  struct Earliest {
    std::int64_t end = kNever;
    Suspicion suspicion = Suspicion::none;
  } overall;
  std::map<std::string_view, Earliest> on_node;
  for (const Process& process : job.processes) {
    if (!process.ended_after || process.signal == SIGTERM) continue;
    const auto end = *process.ended_after;
    for (Earliest* earliest : {&overall, &on_node[process.id.host]})
      earliest->end = std::min(earliest->end, end);
  }
  const auto is_early = [&](const Process& process) {
    if (!process.ended_after || overall.end == kNever) return process.ended_after.has_value();
    const std::int64_t local = std::min(on_node[process.id.host].end, *process.ended_after);
    return *process.ended_after - local < kSameMoment &&
           local - overall.end < doubt + (std::abs(overall.end) / kDrift);
  };
  for (const Process& process : job.processes) {
    if (!is_early(process)) continue;
    for (Earliest* earliest : {&overall, &on_node[process.id.host]})
      earliest->suspicion = std::min(earliest->suspicion, suspicion_of(process));
  }
  for (Process& process : job.processes) {
    if (!process.activity || !process.ended_after) continue;
    // Hydra kills every rank within a millisecond of the first. Those that were only waiting in MPI are the
    // less likely to have been that one.
    const bool outranked =
        on_node[process.id.host].suspicion > overall.suspicion ||
        (suspicion_of(process) == Suspicion::killed_in_mpi && overall.suspicion < Suspicion::killed_in_mpi);
    process.facts.set("process.first", is_early(process) && !outranked);
  }
}

bool failed_by_itself(const Process& process) {
  return suspicion_of(process) == Suspicion::own_failure;
}

}  // namespace inquest
