#include "analyzer/read/record/processes.h"

#include <algorithm>
#include <array>

namespace inquest::record {
namespace {

template <typename Value>
std::optional<Value> narrowed(store::MaybeInteger number) {
  return number ? std::optional(static_cast<Value>(*number)) : std::nullopt;
}

Span span_of(store::Integer begin, store::Integer bytes) {
  return {static_cast<std::uint64_t>(begin),
          static_cast<std::uint64_t>(begin) + static_cast<std::uint64_t>(bytes)};
}

Location location_of(const std::string& name) {
  for (const Location location : {Location::host, Location::pinned, Location::managed, Location::device}) {
    if (name == to_string(location)) return location;
  }
  return Location::unknown;
}

Progress progress_of(const std::string& name) {
  constexpr std::array<std::string_view, 4> kNames = {"in_call", "awaited", "open", "inactive"};
  return static_cast<Progress>(std::ranges::find(kNames, name) - kNames.begin());
}

// The regions of one file, which all its memory maps share.
class Regions {
 public:
  explicit Regions(const std::vector<store::Region>& rows) : ids_(rows) {
    regions_->reserve(rows.size());
    for (const store::Region& row : rows) {
      regions_->push_back({static_cast<std::uint64_t>(row.bytes), row.permissions, row.path});
      of_driver_.push_back(row.path.find("/libcuda.so") != std::string::npos ? 1 : 0);
    }
  }

  void read(const store::MemoryMap& row, Memory& memory) {
    std::vector<std::uint32_t> order(std::min(row.regions.size(), row.gaps.size()));
    jumps_.clear();
    std::uint64_t address = 0;
    std::size_t count = 0;
    for (; count < order.size(); ++count) {
      const auto index = ids_.index(row.regions[count]);
      if (!index) break;
      address += row.gaps[count];
      if (count == 0 || row.gaps[count] != 0) jumps_.push_back({count, address});
      order[count] = *index;
      address += (*regions_)[*index].bytes;
      memory.has_driver |= of_driver_[*index] != 0;
    }
    // Beyond a missing region no address is known, and so none may pass for unmapped.
    memory.mappings_current &= count == row.regions.size();
    order.resize(count);
    memory.mappings = MemoryMap(regions_, std::move(order), jumps_);
  }

 private:
  store::ById<store::Region> ids_;
  std::shared_ptr<MemoryMap::Regions> regions_ = std::make_shared<MemoryMap::Regions>();
  std::vector<std::uint8_t> of_driver_;
  std::vector<MemoryMap::Jump> jumps_;
};

std::vector<Sample> samples_of(const store::Timeline& row) {
  std::vector<Sample> samples(std::min({row.times.size(), row.resident_bytes.size(), row.gpu_bytes.size(),
                                        row.requests.size(), row.communicators.size()}));
  for (std::size_t at = 0; at < samples.size(); ++at)
    samples[at] = {row.times[at], row.resident_bytes[at], row.gpu_bytes[at], row.requests[at],
                   row.communicators[at]};
  return samples;
}

State state_of(const store::Process& row, bool in_mpi) {
  if (row.fate == "alive") return in_mpi ? State::waiting : State::running;
  if (row.signal) return state_after(static_cast<int>(*row.signal));
  if (row.fate == "mpi_abort" || (row.fate == "exit" && in_mpi)) return State::aborted;
  return row.exit_status ? State::exited : State::killed;
}

}  // namespace

Processes::Processes(const store::Record& record)
    : record_(record), stacks_(record), ids_(record.processes), drafts_(record.processes.size() + 1) {
  for (const store::Thread& row : record.threads) {
    Draft& draft = draft_of(row.process);
    draft.threads.push_back(&row);
    draft.memory.mappings_current = true;
  }
  read_memory();
  read_calls();
  read_activity();
}

Processes::Draft& Processes::draft_of(store::Integer process) {
  return drafts_[ids_.index(process).value_or(drafts_.size() - 1)];
}

void Processes::read_memory() {
  Regions regions(record_.regions);
  for (const store::MemoryMap& row : record_.memory_maps) regions.read(row, draft_of(row.process).memory);
  for (const store::Allocation& row : record_.allocations) {
    Memory& memory = draft_of(row.process).memory;
    (row.freed ? memory.freed : memory.live)
        .push_back({span_of(row.address, row.bytes), location_of(row.memory), narrowed<int>(row.gpu),
                    row.call, stacks_.get(row.site), static_cast<std::uint64_t>(row.born), row.freed,
                    stacks_.get(row.freed_site)});
  }
  for (const store::Pointer& row : record_.pointers) {
    draft_of(row.process)
        .memory.driver_answers.emplace_back(
            row.address,
            Allocation{span_of(row.start, row.bytes), location_of(row.memory), narrowed<int>(row.gpu)});
  }
  for (const store::Violation& row : record_.violations) {
    draft_of(row.process)
        .memory.violations.push_back({row.kind, static_cast<std::uint64_t>(row.address), row.other_address,
                                      row.call.value_or(""), stacks_.get(row.site), row.work.value_or("")});
  }
  for (const store::FailedCopy& row : record_.failed_copies) {
    draft_of(row.process)
        .memory.failed_copies.push_back({static_cast<int>(row.error), row.time, span_of(row.local, row.bytes),
                                         row.remote_pid, span_of(row.remote, row.bytes)});
  }
}

void Processes::read_calls() {
  const store::ById calls(record_.calls);
  std::vector<std::size_t> places;  // of each among its process's calls
  for (const store::Call& row : record_.calls) {
    Draft& draft = draft_of(row.process);
    places.push_back(draft.activity.calls.size());
    draft.activity.calls.push_back({row.name, stacks_.get(row.site), progress_of(row.progress),
                                    row.communicator.value_or(""), row.sequence});
    if (row.progress == "in_call" && !draft.tid_in_mpi) draft.tid_in_mpi = row.tid;
  }
  for (const store::Buffer& row : record_.buffers) {
    const auto index = calls.index(row.call);
    if (!index) continue;
    const store::Call& call_row = record_.calls[*index];
    Draft& draft = draft_of(call_row.process);
    Call& call = draft.activity.calls[places[*index]];
    call.transfers.push_back({row.receives != 0, narrowed<int>(row.peer), narrowed<int>(row.tag)});
    if (!row.address || row.peer == Transfer::kNoProcess) continue;
    draft.memory.buffers.push_back(
        {.call = call.name,
         .site = call.site,
         .transfer = call.transfers.back(),
         .progress = call.progress,
         .address = static_cast<std::uint64_t>(*row.address),
         .count = row.count,
         .datatype = row.datatype.value_or(""),
         .bytes = row.bytes,
         .span = row.first && row.extent ? std::optional(span_of(*row.first, *row.extent)) : std::nullopt,
         .communicator = call.communicator,
         .memory_order = static_cast<std::uint64_t>(call_row.moment)});
  }
}

void Processes::read_activity() {
  for (const store::Communicator& row : record_.communicators) {
    draft_of(row.process)
        .activity.communicators.push_back(
            {row.name.value_or(""), static_cast<int>(row.rank), row.collectives, stacks_.get(row.site)});
  }
  for (const store::CudaError& row : record_.cuda_errors) {
    Activity& activity = draft_of(row.process).activity;
    (row.which == "first"  ? activity.first_error
     : row.which == "last" ? activity.last_error
                           : activity.sticky_error) = CudaError{
        static_cast<int>(row.code), row.call, stacks_.get(row.site), row.bytes, row.later_launches, row.time};
  }
  for (const store::Launch& row : record_.launches)
    draft_of(row.process).activity.kernels.push_back(row.kernel.value_or(""));
  for (const store::KernelFault& row : record_.kernel_faults) {
    draft_of(row.process).activity.kernel_fault = {row.exception, stacks_.get(row.site),
                                                   row.block.value_or(""), row.first_thread.value_or(""),
                                                   row.last_thread.value_or("")};
  }
  for (const store::Timeline& row : record_.timelines)
    draft_of(row.process).activity.history = samples_of(row);
}

void Processes::choose_stack(const Draft& draft, Process& process) const {
  const auto standing = [&](const store::Thread* thread) {
    return std::tuple(thread->failed == 0, thread->tid != draft.tid_in_mpi, thread->tid != process.id.pid);
  };
  const auto chosen = std::ranges::min_element(draft.threads, {}, standing);
  for (const store::Thread* thread : draft.threads) {
    if (thread == *chosen) {
      process.stack = stacks_.of(*thread);
    } else {
      process.other_threads.push_back({thread->tid, thread->name, stacks_.of(*thread)});
    }
  }
  // A process that was killed leaves only the place of its last call.
  if (!process.stack && !draft.activity.calls.empty()) process.stack = draft.activity.calls.front().site;
}

Process Processes::take(const store::Process& row, Origin origin) {
  Draft& draft = drafts_[&row - record_.processes.data()];
  Process process{.id = {.pid = row.pid, .rank = narrowed<int>(row.rank)},
                  .state = state_of(row, draft.tid_in_mpi.has_value()),
                  .signal = narrowed<int>(row.signal),
                  .signal_code = narrowed<int>(row.signal_code),
                  .fault_address = row.fault_address,
                  .exit_status = narrowed<int>(row.exit_status),
                  .ended_at = row.fate == "alive" ? std::nullopt : std::optional(row.time),
                  .origin = origin,
                  .stack_origin = origin};
  choose_stack(draft, process);

  Memory& memory = draft.memory;
  memory.allocations_complete = row.gpu_history_whole != 0;
  std::ranges::sort(memory.live, {}, [](const Allocation& live) { return live.span.begin; });
  std::ranges::stable_sort(memory.buffers, {}, &Buffer::progress);
  draft.activity.stack_pointer = row.stack_pointer;
  process.memory = std::move(memory);
  process.activity = std::move(draft.activity);
  return process;
}

}  // namespace inquest::record
