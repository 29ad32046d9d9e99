#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

// One struct a table of schema.sql, which documents them. `columns` lists the members in the table's order.
namespace inquest::store {

using Integer = std::int64_t;
using MaybeInteger = std::optional<Integer>;
using MaybeText = std::optional<std::string>;

// Stored as a blob, each word ended by a NUL.
using Words = std::vector<std::string>;

// Stored as a JSON array.
using Numbers = std::vector<Integer>;

struct Node {
  static constexpr auto kTable = "node";
  Integer id = 0;
  std::string host;
  std::string job;
  Words command;
  std::string system;
  std::string reason;
  Integer started = 0;
  Integer recorded = 0;
  Integer booted = 0;
  Integer complete = 0;
  static auto columns(auto& row) {
    return std::tie(row.id, row.host, row.job, row.command, row.system, row.reason, row.started, row.recorded,
                    row.booted, row.complete);
  }
};

struct Probe {
  static constexpr auto kTable = "probe";
  Integer node = 0;
  std::string name;
  std::string command;
  std::string outcome;
  MaybeInteger exit_status;
  std::string output;
  static auto columns(auto& row) {
    return std::tie(row.node, row.name, row.command, row.outcome, row.exit_status, row.output);
  }
};

struct Program {
  static constexpr auto kTable = "program";
  Integer id = 0;
  Words command;
  std::string limits;
  MaybeText mpi_library;
  MaybeText mpi_version;
  static auto columns(auto& row) {
    return std::tie(row.id, row.command, row.limits, row.mpi_library, row.mpi_version);
  }
};

struct Process {
  static constexpr auto kTable = "process";
  Integer id = 0;
  Integer node = 0;
  Integer pid = 0;
  MaybeInteger rank;
  MaybeInteger ranks;
  Integer program = 0;
  Numbers variables;
  std::string fate;
  Integer time = 0;
  MaybeInteger signal;
  MaybeInteger signal_code;
  MaybeInteger fault_address;
  MaybeText fault_access;
  MaybeInteger stack_pointer;
  MaybeInteger exit_status;
  Integer stuck = 0;
  MaybeText exception_type;
  MaybeText exception_message;
  std::string mpi_phase;
  MaybeInteger mpi_started;
  MaybeInteger mpi_cuda_support;
  Integer open_requests = 0;
  Integer cuda_started = 0;
  Integer gpu_bytes = 0;
  Integer gpu_history_whole = 0;
  static auto columns(auto& row) {
    return std::tie(row.id, row.node, row.pid, row.rank, row.ranks, row.program, row.variables, row.fate,
                    row.time, row.signal, row.signal_code, row.fault_address, row.fault_access,
                    row.stack_pointer, row.exit_status, row.stuck, row.exception_type, row.exception_message,
                    row.mpi_phase, row.mpi_started, row.mpi_cuda_support, row.open_requests, row.cuda_started,
                    row.gpu_bytes, row.gpu_history_whole);
  }
};

struct Variable {
  static constexpr auto kTable = "variable";
  Integer id = 0;
  std::string name;
  std::string value;
  static auto columns(auto& row) { return std::tie(row.id, row.name, row.value); }
};

struct Region {
  static constexpr auto kTable = "region";
  Integer id = 0;
  Integer bytes = 0;
  std::string permissions;
  std::string path;
  static auto columns(auto& row) { return std::tie(row.id, row.bytes, row.permissions, row.path); }
};

struct MemoryMap {
  static constexpr auto kTable = "memory_map";
  Integer process = 0;
  Numbers regions;
  Numbers gaps;
  static auto columns(auto& row) { return std::tie(row.process, row.regions, row.gaps); }
};

struct Module {
  static constexpr auto kTable = "module";
  Integer id = 0;
  std::string path;
  std::string build_id;
  MaybeText problem;
  static auto columns(auto& row) { return std::tie(row.id, row.path, row.build_id, row.problem); }
};

struct Frame {
  static constexpr auto kTable = "frame";
  Integer stack = 0;
  Integer depth = 0;
  MaybeInteger module;
  MaybeInteger offset;
  MaybeText function;
  MaybeText file;
  MaybeInteger line;
  Integer inlined = 0;
  static auto columns(auto& row) {
    return std::tie(row.stack, row.depth, row.module, row.offset, row.function, row.file, row.line,
                    row.inlined);
  }
};

struct Thread {
  static constexpr auto kTable = "thread";
  Integer process = 0;
  Integer tid = 0;
  std::string name;
  Integer failed = 0;
  MaybeInteger stack;
  MaybeInteger python_stack;
  static auto columns(auto& row) {
    return std::tie(row.process, row.tid, row.name, row.failed, row.stack, row.python_stack);
  }
};

struct Call {
  static constexpr auto kTable = "call";
  Integer id = 0;
  Integer process = 0;
  MaybeInteger tid;
  std::string name;
  std::string progress;
  MaybeInteger site;
  MaybeText communicator;
  MaybeInteger sequence;
  Integer moment = 0;
  static auto columns(auto& row) {
    return std::tie(row.id, row.process, row.tid, row.name, row.progress, row.site, row.communicator,
                    row.sequence, row.moment);
  }
};

struct Buffer {
  static constexpr auto kTable = "buffer";
  Integer call = 0;
  Integer receives = 0;
  MaybeInteger address;
  MaybeInteger count;
  MaybeText datatype;
  MaybeInteger bytes;
  MaybeInteger first;
  MaybeInteger extent;
  MaybeInteger peer;
  MaybeInteger tag;
  static auto columns(auto& row) {
    return std::tie(row.call, row.receives, row.address, row.count, row.datatype, row.bytes, row.first,
                    row.extent, row.peer, row.tag);
  }
};

struct Communicator {
  static constexpr auto kTable = "communicator";
  Integer process = 0;
  MaybeText name;
  Integer rank = 0;
  Integer size = 0;
  Integer collectives = 0;
  MaybeInteger site;
  static auto columns(auto& row) {
    return std::tie(row.process, row.name, row.rank, row.size, row.collectives, row.site);
  }
};

struct Allocation {
  static constexpr auto kTable = "allocation";
  Integer process = 0;
  Integer address = 0;
  Integer bytes = 0;
  std::string memory;
  MaybeInteger gpu;
  std::string call;
  MaybeInteger site;
  Integer born = 0;
  MaybeInteger freed;
  MaybeInteger freed_site;
  static auto columns(auto& row) {
    return std::tie(row.process, row.address, row.bytes, row.memory, row.gpu, row.call, row.site, row.born,
                    row.freed, row.freed_site);
  }
};

struct Pointer {
  static constexpr auto kTable = "pointer";
  Integer process = 0;
  Integer address = 0;
  std::string memory;
  MaybeInteger gpu;
  Integer start = 0;
  Integer bytes = 0;
  static auto columns(auto& row) {
    return std::tie(row.process, row.address, row.memory, row.gpu, row.start, row.bytes);
  }
};

struct CudaError {
  static constexpr auto kTable = "cuda_error";
  Integer process = 0;
  std::string which;
  Integer code = 0;
  std::string call;
  MaybeInteger site;
  MaybeInteger bytes;
  Integer later_launches = 0;
  Integer time = 0;
  static auto columns(auto& row) {
    return std::tie(row.process, row.which, row.code, row.call, row.site, row.bytes, row.later_launches,
                    row.time);
  }
};

struct Launch {
  static constexpr auto kTable = "launch";
  Integer process = 0;
  MaybeText kernel;
  MaybeInteger site;
  static auto columns(auto& row) { return std::tie(row.process, row.kernel, row.site); }
};

struct KernelFault {
  static constexpr auto kTable = "kernel_fault";
  Integer process = 0;
  Integer exception = 0;
  MaybeInteger site;
  MaybeText block;
  MaybeText first_thread;
  MaybeText last_thread;
  static auto columns(auto& row) {
    return std::tie(row.process, row.exception, row.site, row.block, row.first_thread, row.last_thread);
  }
};

struct Violation {
  static constexpr auto kTable = "violation";
  Integer process = 0;
  std::string kind;
  Integer address = 0;
  MaybeInteger other_address;
  MaybeText call;
  MaybeInteger site;
  MaybeText work;
  static auto columns(auto& row) {
    return std::tie(row.process, row.kind, row.address, row.other_address, row.call, row.site, row.work);
  }
};

struct FailedCopy {
  static constexpr auto kTable = "failed_copy";
  Integer process = 0;
  Integer error = 0;
  Integer time = 0;
  Integer local = 0;
  Integer remote_pid = 0;
  Integer remote = 0;
  Integer bytes = 0;
  static auto columns(auto& row) {
    return std::tie(row.process, row.error, row.time, row.local, row.remote_pid, row.remote, row.bytes);
  }
};

struct Timeline {
  static constexpr auto kTable = "timeline";
  Integer process = 0;
  Numbers times;
  Numbers resident_bytes;
  Numbers gpu_bytes;
  Numbers requests;
  Numbers communicators;
  static auto columns(auto& row) {
    return std::tie(row.process, row.times, row.resident_bytes, row.gpu_bytes, row.requests,
                    row.communicators);
  }
};

// The contents of one file.
struct Record {
  std::vector<Node> nodes;
  std::vector<Probe> probes;
  std::vector<Program> programs;
  std::vector<Process> processes;
  std::vector<Variable> variables;
  std::vector<Region> regions;
  std::vector<MemoryMap> memory_maps;
  std::vector<Module> modules;
  std::vector<Frame> frames;
  std::vector<Thread> threads;
  std::vector<Call> calls;
  std::vector<Buffer> buffers;
  std::vector<Communicator> communicators;
  std::vector<Allocation> allocations;
  std::vector<Pointer> pointers;
  std::vector<CudaError> cuda_errors;
  std::vector<Launch> launches;
  std::vector<KernelFault> kernel_faults;
  std::vector<Violation> violations;
  std::vector<FailedCopy> failed_copies;
  std::vector<Timeline> timelines;
  static auto tables(auto& all) {
    return std::tie(all.nodes, all.probes, all.programs, all.processes, all.variables, all.regions,
                    all.memory_maps, all.modules, all.frames, all.threads, all.calls, all.buffers,
                    all.communicators, all.allocations, all.pointers, all.cuda_errors, all.launches,
                    all.kernel_faults, all.violations, all.failed_copies, all.timelines);
  }
};

}  // namespace inquest::store
