#include "analyzer/report/thinning.h"

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "analyzer/read/record/touched_memory.h"

namespace inquest {
namespace {

using store::Integer;

constexpr std::size_t kSmallJob = 256;  // processes
constexpr std::size_t kWholeGroups = 32;
constexpr std::size_t kWholePerGroup = 4;
constexpr int kFinishedCalls = 1;
constexpr int kPendingCalls = 16;

struct Thinned {
  std::optional<std::uint64_t> fault;
  int finished = 0;
  int pending = 0;
};

using ThinnedById = std::map<Integer, Thinned>;

ThinnedById choose(const store::Record& record, const Diagnosis& diagnosis) {
  std::set<std::pair<std::string, std::optional<Integer>>> whole;
  for (const Group& group :
       std::span(diagnosis.groups).first(std::min(diagnosis.groups.size(), kWholeGroups))) {
    for (const std::size_t index :
         std::span(group.processes).first(std::min(group.processes.size(), kWholePerGroup)))
      whole.emplace(diagnosis.job.processes[index].id.host, diagnosis.job.processes[index].id.pid);
  }
  std::map<Integer, std::string> hosts;
  for (const store::Node& node : record.nodes) hosts[node.id] = node.host;
  ThinnedById thinned;
  for (const store::Process& row : record.processes) {
    if (!whole.contains({hosts[row.node], row.pid})) thinned[row.id] = {.fault = row.fault_address};
  }
  return thinned;
}

template <typename Row, typename Keep>
void keep_if(std::vector<Row>& rows, ThinnedById& thinned, Keep keep) {
  std::erase_if(rows, [&](const Row& row) {
    const auto process = thinned.find(row.process);
    return process != thinned.end() && !keep(row, process->second);
  });
}

void thin_calls(store::Record& record, ThinnedById& thinned) {
  std::map<Integer, std::vector<const store::Buffer*>> buffers;
  for (const store::Buffer& buffer : record.buffers) buffers[buffer.call].push_back(&buffer);
  keep_if(record.calls, thinned, [&](const store::Call& call, Thinned& process) {
    const auto holds_fault = [&](const store::Buffer* buffer) {
      const std::uint64_t first = buffer->first.value_or(0);
      return process.fault && Span{first, first + buffer->extent.value_or(0)}.holds(*process.fault);
    };
    const bool pending = call.progress != "finished" && call.progress != "inactive";
    const bool has_room = pending ? process.pending++ < kPendingCalls : process.finished++ < kFinishedCalls;
    return has_room || std::ranges::any_of(buffers[call.id], holds_fault);
  });
  std::set<Integer> calls;
  for (const store::Call& call : record.calls) calls.insert(call.id);
  std::erase_if(record.buffers, [&](const store::Buffer& buffer) { return !calls.contains(buffer.call); });
}

}  // namespace

std::size_t thin(store::Record& record, const Diagnosis& diagnosis) {
  if (record.processes.size() <= kSmallJob) return 0;
  ThinnedById thinned = choose(record, diagnosis);
  thin_calls(record, thinned);
  const TouchedMemory touched(record);
  touched.drop_other_mappings(record, [&](const store::Process& row) { return thinned.contains(row.id); });
  keep_if(record.allocations, thinned, [&](const store::Allocation& row, const Thinned&) {
    return touched.touches(row.process, row.address, row.bytes);
  });
  keep_if(record.timelines, thinned, [](const store::Timeline&, const Thinned&) { return false; });
  return thinned.size();
}

}  // namespace inquest
