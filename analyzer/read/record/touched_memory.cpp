#include "analyzer/read/record/touched_memory.h"

#include <algorithm>
#include <set>
#include <utility>

#include "collector/store/by_id.h"

namespace inquest {
namespace {

// A guard page or the next allocation may be what an access ran into.
constexpr std::uint64_t kMargin = 4096;

}  // namespace

TouchedMemory::TouchedMemory(const store::Record& record) {
  for (const store::Process& row : record.processes) {
    touch(row.id, row.fault_address);
    touch(row.id, row.stack_pointer);
  }
  std::unordered_map<store::Integer, store::Integer> callers;
  for (const store::Call& row : record.calls) callers[row.id] = row.process;
  for (const store::Buffer& row : record.buffers)
    touch(callers[row.call], row.first ? row.first : row.address, row.extent.value_or(1));
  for (const store::FailedCopy& row : record.failed_copies) touch(row.process, row.local, row.bytes);
}

void TouchedMemory::touch(store::Integer process, store::MaybeInteger address, std::uint64_t bytes) {
  if (!address) return;
  const std::uint64_t begin = *address;
  spans_[process].push_back({begin - std::min(begin, kMargin), begin + bytes + kMargin});
}

bool TouchedMemory::touches(store::Integer process, std::uint64_t begin, std::uint64_t bytes) const {
  const auto spans = spans_.find(process);
  return spans != spans_.end() && std::ranges::any_of(spans->second, [&](Span span) {
           return span.begin < begin + bytes && begin < span.end;
         });
}

void TouchedMemory::drop_other_mappings(store::Record& record,
                                        const std::function<bool(const store::Process&)>& chosen) const {
  std::unordered_map<store::Integer, bool> lists_libraries;
  std::set<store::Integer> nodes;
  for (const store::Process& row : record.processes) {
    const bool first_of_node = nodes.insert(row.node).second;
    if (chosen(row)) lists_libraries[row.id] = first_of_node;
  }
  const store::ById regions(record.regions);
  std::vector<bool> used(record.regions.size());
  for (store::MemoryMap& map : record.memory_maps) {
    const auto process = lists_libraries.find(map.process);
    const auto stays = [&](const store::Region& region, std::uint64_t start) {
      if (process == lists_libraries.end() || touches(map.process, start, region.bytes)) return true;
      return region.permissions.find('x') != std::string::npos &&
             (process->second || region.path.find("/libcuda.so") != std::string::npos);
    };
    store::MemoryMap kept{map.process};
    std::uint64_t end = 0;
    std::uint64_t kept_end = 0;
    for (std::size_t at = 0; at < map.regions.size(); ++at) {
      const auto index = regions.index(map.regions[at]);
      if (!index || at == map.gaps.size()) {
        // It stays as incomplete as it was.
        kept.regions.push_back(0);
        break;
      }
      const std::uint64_t start = end + map.gaps[at];
      end = start + record.regions[*index].bytes;
      if (!stays(record.regions[*index], start)) continue;
      kept.regions.push_back(map.regions[at]);
      kept.gaps.push_back(static_cast<store::Integer>(start - std::exchange(kept_end, end)));
      used[*index] = true;
    }
    map = std::move(kept);
  }
  std::size_t index = 0;
  std::erase_if(record.regions, [&](const store::Region&) { return !used[index++]; });
}

}  // namespace inquest
