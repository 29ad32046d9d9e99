#include "analyzer/report/thinning.h"

#include <algorithm>
#include <map>
#include <set>
#include <span>

namespace inquest {
namespace {

using store::Integer;

constexpr std::size_t kSmallJob = 256;  // processes
constexpr std::size_t kWholeGroups = 32;
constexpr std::size_t kWholePerGroup = 4;
constexpr int kFinishedCalls = 1;
constexpr int kPendingCalls = 16;
// A guard page or the next allocation may be what an access ran into.
constexpr std::uint64_t kMargin = 4096;

struct Thinned {
  std::vector<Span> touched;
  std::optional<std::uint64_t> fault;
  bool lists_libraries = false;  // for its node
  int finished = 0;
  int pending = 0;

  void touch(store::MaybeInteger address, std::uint64_t bytes = 1) {
    if (!address) return;
    const std::uint64_t begin = *address;
    touched.push_back({begin - std::min(begin, kMargin), begin + bytes + kMargin});
  }

  [[nodiscard]] bool touches(std::uint64_t begin, std::uint64_t bytes) const {
    return std::ranges::any_of(touched,
                               [&](Span span) { return span.begin < begin + bytes && begin < span.end; });
  }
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
  std::set<Integer> nodes;
  for (const store::Process& row : record.processes) {
    const bool first_of_node = nodes.insert(row.node).second;
    if (whole.contains({hosts[row.node], row.pid})) continue;
    Thinned& process = thinned[row.id] = {.fault = row.fault_address, .lists_libraries = first_of_node};
    process.touch(row.fault_address);
    process.touch(row.stack_pointer);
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
    if (!has_room && std::ranges::none_of(buffers[call.id], holds_fault)) return false;
    for (const store::Buffer* buffer : buffers[call.id])
      process.touch(buffer->first ? buffer->first : buffer->address, buffer->extent.value_or(1));
    return true;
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
  keep_if(record.failed_copies, thinned, [](const store::FailedCopy& row, Thinned& process) {
    process.touch(row.local, row.bytes);
    return true;
  });
  keep_if(record.mappings, thinned, [](const store::Mapping& row, const Thinned& process) {
    const bool is_code = row.permissions.find('x') != std::string::npos;
    return process.touches(row.start, row.bytes) ||
           (is_code && (process.lists_libraries || row.path.find("/libcuda.so") != std::string::npos));
  });
  keep_if(record.allocations, thinned, [](const store::Allocation& row, const Thinned& process) {
    return process.touches(row.address, row.bytes);
  });
  keep_if(record.history, thinned, [](const store::History&, const Thinned&) { return false; });
  return thinned.size();
}

}  // namespace inquest
