#include <fmt/format.h>

#include <set>
#include <unordered_map>

#include "collector/gpu_dump/gpu_dump.h"
#include "collector/recorder/rows/describe.h"

namespace inquest::recorder {
namespace {

const char* name_of(flight::Memory memory) {
  constexpr std::array kNames = {"unknown", "host", "pinned", "managed", "device"};
  return kNames[static_cast<std::size_t>(memory) % kNames.size()];
}

store::MaybeInteger gpu_of(flight::Memory memory, int device) {
  return memory >= flight::Memory::managed && device >= 0 ? device : store::MaybeInteger();
}

using Spans = std::vector<std::pair<Word, Word>>;

// What the fault, the failed copies and the MPI calls touch. Both their starts and their ends are in order.
Spans spans_in_use(const store::Record& rows) {
  Spans spans;
  const auto add = [&](store::MaybeInteger begin, store::Integer bytes) {
    if (begin) spans.emplace_back(*begin, static_cast<Word>(*begin) + std::max<store::Integer>(bytes, 1));
  };
  add(rows.processes.front().fault_address, 1);
  for (const store::FailedCopy& copy : rows.failed_copies) add(copy.local, copy.bytes);
  for (const store::Buffer& buffer : rows.buffers)
    add(buffer.first ? buffer.first : buffer.address, buffer.extent.value_or(1));
  std::ranges::sort(spans);
  for (Word furthest = 0; auto& [begin, end] : spans) end = furthest = std::max(furthest, end);
  return spans;
}

class CudaDescriber {
 public:
  explicit CudaDescriber(Description& description)
      : to_(description), cuda_(description.client.record().cuda) {
    for (const auto& entry : cuda_.traces.entries()) traces_[entry.key] = &entry.value;
  }

  void add_allocations() {
    for (const auto& entry : cuda_.allocations.entries()) {
      if (entry.key != 0) add(entry.value);
    }
    if (const auto more = to_.client.more_allocations()) add_those_in_use(*more);
    add(to_.client.record().violation.heap_block);
    for (std::uint64_t age = 0; age < cuda_.freed.size(); ++age) add(cuda_.freed.at_age(age));
  }

  void add_error(const char* which, const flight::CudaError& error) {
    if (error.code == 0) return;
    to_.rows.cuda_errors.push_back({to_.process, which, error.code, text_of(error.call), site(error.trace),
                                    error.bytes > 0 ? stored(error.bytes) : store::MaybeInteger(),
                                    stored(cuda_.launches.total() - error.launches), error.time});
  }

  void add_launches() {
    const flight::Launches& launches =
        cuda_.first_sticky_error.code != 0 ? cuda_.launches_before_sticky_error : cuda_.launches;
    const auto kernels = cuda_.kernels.entries();
    for (std::uint64_t age = 0; age < launches.size(); ++age) {
      store::Launch& row = to_.rows.launches.emplace_back(store::Launch{.process = to_.process});
      const auto kernel =
          std::ranges::find(kernels, launches.at_age(age), [](const auto& entry) { return entry.key; });
      if (kernel == kernels.end()) continue;
      if (kernel->value.name[0] != '\0') row.kernel = demangle(text_of(kernel->value.name));
      row.site = site(kernel->value.trace);
    }
  }

 private:
  // A million rows would keep the job waiting for seconds.
  void add_those_in_use(const flight::MoreAllocations& allocations) {
    const Spans used = spans_in_use(to_.rows);
    for (const auto& [address, next, allocation] : allocations.entries()) {
      const auto span = std::ranges::upper_bound(used, address, {}, &Spans::value_type::second);
      if (address != 0 && span != used.end() && span->first < address + allocation.bytes) add(allocation);
    }
  }

  store::MaybeInteger site(Word key) {
    const auto [known, is_new] = sites_.try_emplace(key);
    const flight::Trace single = {key / 2};
    if (const flight::Trace* trace = !is_new ? nullptr : key % 2 == 0 ? &single : traces_[key])
      known->second = to_.stacks.add_returns(to_.space, *trace);
    return known->second;
  }

  store::Allocation& add(const flight::Allocation& allocation) {
    return to_.rows.allocations.emplace_back(
        store::Allocation{to_.process, stored(allocation.address), stored(allocation.bytes),
                          name_of(allocation.memory), gpu_of(allocation.memory, allocation.device),
                          text_of(allocation.call), site(allocation.trace), allocation.born});
  }

  void add(const flight::FreedAllocation& freed) {
    if (freed.allocation.address == 0) return;
    store::Allocation& row = add(freed.allocation);
    if (freed.order == 0) return;
    row.freed = freed.order;
    row.freed_site = site(freed.trace);
  }

  Description& to_;
  const flight::Cuda& cuda_;
  std::unordered_map<Word, const flight::Trace*> traces_;
  std::unordered_map<Word, store::MaybeInteger> sites_;
};

void add_kernel_fault(Description& to) {
  const int file = to.client.record().cuda.core_dump;
  const auto fault =
      file > 0 ? read_gpu_dump(fmt::format("/proc/{}/fd/{}", to.client.pid(), file)) : std::nullopt;
  if (!fault) return;
  const auto text = [](const KernelFault::Index& index) {
    return fmt::format("({})", fmt::join(index, ","));
  };
  store::KernelFault row{to.process, fault->exception, to.stacks.add_named(fault->stack)};
  if (fault->block) row.block = text(*fault->block);
  if (fault->threads) {
    row.first_thread = text(fault->threads->first);
    row.last_thread = text(fault->threads->second);
  }
  to.rows.kernel_faults.push_back(row);
}

}  // namespace

void describe_cuda(Description& description) {
  const flight::Cuda& cuda = description.client.record().cuda;
  store::Process& row = description.rows.processes.front();
  row.cuda_started = cuda.started;
  row.gpu_bytes = cuda.device_bytes;
  row.gpu_history_whole = !cuda.allocations.overflowed() && cuda.freed.total() == cuda.freed.size() ? 1 : 0;

  CudaDescriber describer(description);
  describer.add_allocations();
  describer.add_error("first", cuda.first_error);
  describer.add_error("sticky", cuda.first_sticky_error);
  describer.add_error("last", cuda.last_error);
  describer.add_launches();
  add_kernel_fault(description);
}

std::vector<Word> addresses_of_interest(const store::Record& rows) {
  std::vector<Word> addresses;
  std::set<Word> seen;
  const auto add = [&](store::MaybeInteger address) {
    if (address && seen.insert(*address).second) addresses.push_back(*address);
  };
  add(rows.processes.front().fault_address);
  for (const store::FailedCopy& copy : rows.failed_copies) add(copy.local);
  // Calls in progress come before requests, and those before finished calls.
  for (const std::string_view progress : {"in_call", "awaited", "open", "finished"}) {
    for (const store::Buffer& buffer : rows.buffers) {
      if (rows.calls[buffer.call - rows.calls.front().id].progress == progress)
        add(buffer.first ? buffer.first : buffer.address);
    }
  }
  return addresses;
}

std::vector<store::Pointer> driver_answers(const Client& client, store::Integer process) {
  const flight::Cuda& cuda = client.record().cuda;
  std::vector<store::Pointer> rows;
  for (const auto& query :
       std::span(cuda.queries).first(std::min<std::size_t>(cuda.query_count, cuda.queries.size()))) {
    if (query.memory == flight::Memory::unknown) continue;
    rows.push_back({process, stored(query.address), name_of(query.memory), gpu_of(query.memory, query.device),
                    stored(query.begin), stored(query.bytes)});
  }
  return rows;
}

}  // namespace inquest::recorder
