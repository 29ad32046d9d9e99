#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "collector/agent/flight/machine.h"
#include "collector/agent/flight/requests.h"
#include "collector/agent/flight/table.h"

// What a process shares with its node's recorder, in a memfd that outlives a SIGKILL. It starts as zeros and
// holds no pointers into itself. The agent and the recorder of one build agree on it; it is never stored.
namespace inquest::flight {

template <std::size_t Size>
using Text = std::array<char, Size>;  // ends at a NUL or at its size

// The values of an MPI's ABI that a reader of calls needs.
struct Wildcards {
  std::int32_t any_source;
  std::int32_t any_tag;
  std::int32_t proc_null;
};

struct alignas(64) CallLog {
  std::atomic<std::int32_t> tid;  // zero while no thread has it
  std::uint64_t progress;         // calls that returned with something done
  Ring<Call, 32> calls;
};

struct Datatype {
  Word handle;
  Order born;
  std::int64_t size;
  std::int64_t extent;
  std::int64_t true_lower_bound;
  std::int64_t true_extent;
  Text<32> name;  // of a predefined one

  // Of at least one element. An extent may be negative.
  [[nodiscard]] Reach reach(std::int64_t count) const {
    const std::int64_t last = (count - 1) * extent;
    return {true_lower_bound + std::min<std::int64_t>(last, 0),
            true_lower_bound + true_extent + std::max<std::int64_t>(last, 0), count * size};
  }
};

struct Communicator {
  Order born;
  std::int32_t rank;
  std::int32_t size;
  std::int32_t remote_size;  // zero unless it is an intercommunicator
  std::int32_t sources;      // neighbours in its topology
  std::int32_t destinations;
  std::int32_t collectives;
  Word identity;  // the same in each member; zero if unknown
  Word site;
};

inline constexpr Word kWorldIdentity = 1;
inline constexpr Word kSelfIdentity = 2;

struct Mpi {
  enum class Phase : std::int32_t { none, starting, running, finalized };
  enum class Answer : std::int32_t { unknown, no, yes };

  Phase phase;
  std::int32_t rank;
  std::int32_t size;     // zero until it is known
  std::int64_t started;  // when MPI_Init returned
  Wildcards wildcards;
  Answer cuda_support;  // of MPIX_Query_cuda_support
  Word library;         // an address inside it
  Text<8192> version;
  std::array<CallLog, kLoggedThreads> logs;
  Ring<Datatype, 256> freed_datatypes;
  Table<Communicator, 1U << 16> communicators;
  Table<Datatype, 1U << 14> datatypes;
  Requests requests;
};

enum class Memory : std::int32_t { unknown, host, pinned, managed, device };

// Return addresses, innermost first, up to a zero.
using Trace = std::array<Word, 24>;
using CudaCall = Text<28>;

// The keys of Cuda::traces are odd. An even one stands for a single return address, and has no entry.
constexpr Word trace_key_of(Word return_address) {
  return return_address * 2;
}

struct Allocation {
  Word address;
  Word bytes;
  Word trace;  // a key of Cuda::traces
  Order born;
  Memory memory;
  std::int32_t device;  // -1 if unknown
  CudaCall call;
};

struct FreedAllocation {
  Allocation allocation;
  Word trace;
  Order order;
};

struct CudaError {
  std::int32_t code;  // zero if there was none
  CudaCall call;
  Word trace;
  Word bytes;              // that an allocation asked for
  std::uint64_t launches;  // before it
  std::int64_t time;
};

struct Kernel {
  Word trace;  // of its first launch
  Text<256> name;
};

using Launches = Ring<Word, 16>;  // keys of Cuda::kernels

// The recorder sets the address, and the agent fills in what the driver says.
struct PointerQuery {
  Word address;
  Word begin;
  Word bytes;
  Memory memory;
  std::int32_t device;
};

struct Cuda {
  std::int32_t started;    // cuInit was seen
  std::int32_t core_dump;  // the process's descriptor of the file that the driver writes it to; zero if none
  std::uint64_t progress;
  std::int64_t device_bytes;
  CudaError first_error;
  CudaError last_error;
  CudaError first_sticky_error;  // one that ruins the context
  Launches launches;
  Launches launches_before_sticky_error;
  std::uint32_t query_count;
  std::array<PointerQuery, 64> queries;
  Ring<FreedAllocation, 1024> freed;
  Table<Kernel, 1U << 10> kernels;
  Table<Trace, 1U << 12> traces;
  Table<Allocation, 1U << 17> allocations;
};

// For those that Cuda::allocations has no room for. Few processes ever map it.
using MoreAllocations = Table<Allocation, 1U << 20>;

struct FailedCopy {
  std::int32_t error;
  std::int32_t remote_pid;
  std::int32_t writes;  // to the other process
  Word local;
  Word remote;
  Word bytes;
  std::int64_t time;
};

// What --check stopped the process for.
struct Violation {
  enum class Kind : std::int32_t { none, unsupported, freed, overrun, in_use, overlap };

  Kind kind;
  Word address;                // the first byte of the message
  Word other_address;          // that of the open receive that it overlaps
  FreedAllocation heap_block;  // that holds it, if it is from malloc; with no order while it is live
};

// A buffer that was sent while GPU work that may write it was still running.
struct Race {
  Word site;
  Word address;
  Kind call;
  Text<256> work;  // a kernel's name, or words such as "a copy"
};

inline constexpr std::uint32_t kRaces = 16;

struct Death {
  enum class Cause : std::int32_t { none, clean_exit, exit, mpi_abort, signal };

  Cause cause;
  std::int32_t tid;
  std::int32_t signal;  // also if its handler then exited or aborted
  std::int32_t code;    // si_code
  std::int32_t status;  // of exit or MPI_Abort
  std::int32_t stuck;   // in a handler, and ended by the agent
  Access access;
  Word address;
  std::int64_t time;  // nanoseconds since 1970
  Registers registers;
};

// A snapshot is a run of chunks, appended to the memfd.
struct Chunk {
  enum class Type : std::int32_t { maps, environment, command, limits, memory, thread, python, exception };

  Type type;
  std::int32_t tid;
  Word address;  // of memory
  Word bytes;    // that follow
};

struct ThreadState {
  Registers registers;
  std::uint32_t known;  // a bit a register
  Text<16> name;
};

// What the recorder wants of the agent's own thread, as bits.
enum Errand : std::uint32_t { kDescribe = 1, kSampleThreads = 2, kAskDriver = 4, kLeave = 8 };

struct FlightRecord {
  static constexpr Word kVersion = 0x494e5155'00000001;

  Word version;
  std::int32_t pid;
  std::int32_t has_annex;  // the memfd has room for MoreAllocations
  std::int64_t started;
  std::atomic<Order> order;
  Text<4096> case_folder;
  Text<256> job;

  std::atomic<std::uint32_t> errands;  // a futex; a bit is cleared when its errand is done
  std::atomic<std::int32_t> watched;   // while the agent's thread runs
  std::atomic<std::int64_t> in_handler_since;
  std::atomic<Word> snapshot_begin;
  std::atomic<Word> snapshot_end;
  Death death;
  Violation violation;
  Ring<Race, kRaces> races;
  Ring<FailedCopy, 8> failed_copies;
  Mpi mpi;
  Cuda cuda;
};

// The memfd holds the record; then the annex, unless a file size limit forbids it; then the snapshots.
inline constexpr Word kAnnexBegin = (sizeof(FlightRecord) | 0xffff) + 1;  // pages may be of 64 KiB
inline constexpr Word kAnnexEnd = kAnnexBegin + sizeof(MoreAllocations);

inline Word snapshots_begin(const FlightRecord& record) {
  return record.has_annex != 0 ? kAnnexEnd : sizeof record;
}

}  // namespace inquest::flight
