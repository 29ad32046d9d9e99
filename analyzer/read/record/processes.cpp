#include "analyzer/read/record/processes.h"

#include <algorithm>
#include <array>
#include <unordered_map>

#include "analyzer/read/record/stacks.h"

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

// A process while its rows are being gathered.
struct Draft {
  const store::Process* row = nullptr;
  Memory memory;
  Activity activity;
  std::vector<const store::Thread*> threads;
  store::MaybeInteger tid_in_mpi;
};

class Reader {
 public:
  explicit Reader(const store::Record& record) : record_(record), stacks_(record) {
    for (const store::Process& row : record.processes) drafts_[row.id].row = &row;
    for (const store::Thread& row : record.threads) drafts_[row.process].threads.push_back(&row);
    read_memory();
    read_calls();
    read_activity();
  }

  std::map<store::Integer, Process> finish(Origin origin) {
    std::map<store::Integer, Process> processes;
    for (auto& [id, draft] : drafts_) {
      if (draft.row) processes[id] = finish(draft, origin);
    }
    return processes;
  }

 private:
  void read_memory() {
    for (const store::Mapping& row : record_.mappings) {
      Memory& memory = drafts_[row.process].memory;
      memory.mappings.push_back({span_of(row.start, row.bytes), row.permissions, row.path});
      memory.has_driver |= row.path.find("/libcuda.so") != std::string::npos;
    }
    for (const store::Allocation& row : record_.allocations) {
      Memory& memory = drafts_[row.process].memory;
      (row.freed ? memory.freed : memory.live)
          .push_back({span_of(row.address, row.bytes), location_of(row.memory), narrowed<int>(row.gpu),
                      row.call, stacks_.get(row.site), static_cast<std::uint64_t>(row.born), row.freed,
                      stacks_.get(row.freed_site)});
    }
    for (const store::Pointer& row : record_.pointers) {
      drafts_[row.process].memory.driver_answers.emplace_back(
          row.address,
          Allocation{span_of(row.start, row.bytes), location_of(row.memory), narrowed<int>(row.gpu)});
    }
    for (const store::Violation& row : record_.violations) {
      drafts_[row.process].memory.violations.push_back({row.kind, static_cast<std::uint64_t>(row.address),
                                                        row.other_address, row.call.value_or(""),
                                                        stacks_.get(row.site), row.work.value_or("")});
    }
    for (const store::FailedCopy& row : record_.failed_copies) {
      drafts_[row.process].memory.failed_copies.push_back({static_cast<int>(row.error), row.time,
                                                           span_of(row.local, row.bytes), row.remote_pid,
                                                           span_of(row.remote, row.bytes)});
    }
  }

  void read_calls() {
    std::unordered_map<store::Integer, std::pair<const store::Call*, std::size_t>> calls;
    for (const store::Call& row : record_.calls) {
      Draft& draft = drafts_[row.process];
      calls[row.id] = {&row, draft.activity.calls.size()};
      draft.activity.calls.push_back({row.name, stacks_.get(row.site), progress_of(row.progress),
                                      row.communicator.value_or(""), row.sequence});
      if (row.progress == "in_call" && !draft.tid_in_mpi) draft.tid_in_mpi = row.tid;
    }
    for (const store::Buffer& row : record_.buffers) {
      const auto found = calls.find(row.call);
      if (found == calls.end()) continue;
      const auto [call_row, index] = found->second;
      Draft& draft = drafts_[call_row->process];
      Call& call = draft.activity.calls[index];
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
           .memory_order = static_cast<std::uint64_t>(call_row->moment)});
    }
  }

  void read_activity() {
    for (const store::Communicator& row : record_.communicators) {
      drafts_[row.process].activity.communicators.push_back(
          {row.name.value_or(""), static_cast<int>(row.rank), row.collectives, stacks_.get(row.site)});
    }
    for (const store::CudaError& row : record_.cuda_errors) {
      Activity& activity = drafts_[row.process].activity;
      (row.which == "first"  ? activity.first_error
       : row.which == "last" ? activity.last_error
                             : activity.sticky_error) =
          CudaError{static_cast<int>(row.code), row.call, stacks_.get(row.site), row.bytes,
                    row.later_launches,         row.time};
    }
    for (const store::Launch& row : record_.launches)
      drafts_[row.process].activity.kernels.push_back(row.kernel.value_or(""));
    for (const store::KernelFault& row : record_.kernel_faults) {
      drafts_[row.process].activity.kernel_fault = {row.exception, stacks_.get(row.site),
                                                    row.block.value_or(""), row.first_thread.value_or(""),
                                                    row.last_thread.value_or("")};
    }
    for (const store::History& row : record_.history) {
      drafts_[row.process].activity.history.push_back(
          {row.time, row.resident_bytes, row.gpu_bytes, row.requests, row.communicators});
    }
  }

  static State state_of(const store::Process& row, bool in_mpi) {
    if (row.fate == "alive") return in_mpi ? State::waiting : State::running;
    if (row.signal) return state_after(static_cast<int>(*row.signal));
    if (row.fate == "mpi_abort" || (row.fate == "exit" && in_mpi)) return State::aborted;
    return row.exit_status ? State::exited : State::killed;
  }

  void choose_stack(const Draft& draft, Process& process) const {
    const auto standing = [&](const store::Thread* thread) {
      return std::tuple(thread->failed == 0, thread->tid != draft.tid_in_mpi, thread->tid != draft.row->pid);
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

  Process finish(Draft& draft, Origin origin) const {
    const store::Process& row = *draft.row;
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
    memory.mappings_current = !draft.threads.empty();
    std::ranges::sort(memory.live, {}, [](const Allocation& live) { return live.span.begin; });
    std::ranges::stable_sort(memory.buffers, {}, &Buffer::progress);
    draft.activity.stack_pointer = row.stack_pointer;
    process.memory = std::move(memory);
    process.activity = std::move(draft.activity);
    return process;
  }

  const store::Record& record_;
  Stacks stacks_;
  std::map<store::Integer, Draft> drafts_;
};

}  // namespace

std::map<store::Integer, Process> read_processes(const store::Record& record, Origin origin) {
  return Reader(record).finish(origin);
}

}  // namespace inquest::record
