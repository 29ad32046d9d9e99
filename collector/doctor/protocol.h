#pragma once

#include <array>
#include <cstddef>
#include <string_view>

// What `inquest doctor` asks of its probe, and how the probe answers. It is started as
//   inquest-probe MPI_LIBRARY MODE TRANSFER,TRANSFER,… [HOST…]
// and leaves the driver alone on the hosts that are named. Each rank prints lines of `inquest-probe HOST PID
// KEY VALUE`, which need no shared file system.
namespace inquest::probe {

inline constexpr std::string_view kName = "inquest-probe";

enum class Mode {
  gpu,
  no_gpu,   // the driver is left alone
  shadowed  // the CPU's accesses to device buffers are noticed, and do not crash
};
inline constexpr std::array<std::string_view, 3> kModeNames = {"gpu", "no-gpu", "shadowed"};

enum class Key {
  // Limits are -1 if there is none.
  locked_bytes,
  open_files,
  stack_bytes,
  rdma_adapters,
  shm_free_bytes,
  shm_errno,
  gpus_on_bus,
  device_files,     // whether /dev/nvidiactl is there, as it is not in a container without GPUs
  module,           // the kernel module's version line, if it is loaded
  visible_devices,  // if the variable is set
  mpi_version,
  mpi_failure,      // why the library did not load
  libcuda,          // its path; cuInit follows
  libcuda_failure,  // why it did not load
  libcudart,        // the path of the one that the loader finds, if any
  cuda_version,     // the newest that the driver serves, as 13000
  cuinit,           // its result
  gpus,             // "UUID MODEL" of each, separated by semicolons
  gpu,              // the ordinal of the one on which the rank has a context
  gpu_failure,      // "CALL RESULT"
  starting,         // MPI_Init follows
  rank,             // MPI_Init has returned
  ranks,
  single_copy_errno,  // if the node has another rank
  ready,              // milliseconds since the start; transfers follow
  // Rank 0 brackets each transfer, or skips one that the job's shape or memory does not allow.
  begin,
  end,
  skip,
  wrong,  // "TRANSFER DEFECT DESCRIPTION"
  done    // MPI_Finalize has returned; how many transfers were wrong, lest a line be lost
};
inline constexpr std::array<std::string_view, static_cast<std::size_t>(Key::done) + 1> kKeyNames = {
    "locked_bytes",
    "open_files",
    "stack_bytes",
    "rdma_adapters",
    "shm_free_bytes",
    "shm_errno",
    "gpus_on_bus",
    "device_files",
    "module",
    "visible_devices",
    "mpi_version",
    "mpi_failure",
    "libcuda",
    "libcuda_failure",
    "libcudart",
    "cuda_version",
    "cuinit",
    "gpus",
    "gpu",
    "gpu_failure",
    "starting",
    "rank",
    "ranks",
    "single_copy_errno",
    "ready",
    "begin",
    "end",
    "skip",
    "wrong",
    "done"};

enum class Defect {
  unwritten,
  stale,
  shifted,
  sum,
  garbled,
  overrun,
  touched  // the CPU accessed device memory
};
inline constexpr std::array<std::string_view, 7> kDefectNames = {"unwritten", "stale",   "shifted", "sum",
                                                                 "garbled",   "overrun", "touched"};

enum class Memory { host, pinned, managed, device };
inline constexpr std::array<std::string_view, 4> kMemoryNames = {"host", "pinned", "managed", "device"};

enum class Call { isend, persistent, bcast, allreduce, alltoall };
inline constexpr std::array<std::string_view, 5> kCallNames = {"MPI_Isend", "MPI_Send_init", "MPI_Bcast",
                                                               "MPI_Allreduce", "MPI_Alltoall"};

template <typename Enum, std::size_t Count>
constexpr std::string_view name_in(const std::array<std::string_view, Count>& names, Enum value) {
  return names[static_cast<std::size_t>(value)];
}

// Below every eager limit, and above every one.
inline constexpr std::size_t kSmallBytes = 64;

constexpr std::size_t large_bytes(Memory memory) {
  // Managed memory moves by page faults, which are slow.
  return memory == Memory::managed ? 256 << 10 : 2 << 20;
}

struct Transfer {
  bool between_nodes;
  Memory from;
  Memory to;
  Call call;
  bool large;

  [[nodiscard]] constexpr std::size_t bytes() const { return large ? large_bytes(from) : kSmallBytes; }
  [[nodiscard]] constexpr bool uses(Memory memory) const { return from == memory || to == memory; }
  [[nodiscard]] constexpr bool needs_gpu() const { return from != Memory::host || to != Memory::host; }
};

// A transfer is named by its place here. Those that are likeliest to end the job come last.
inline constexpr auto kTransfers = [] {
  using enum Memory;
  constexpr std::array<std::array<Memory, 2>, 6> kPairs = {
      {{host, host}, {pinned, pinned}, {managed, managed}, {device, device}, {host, device}, {device, host}}};
  std::array<Transfer, kPairs.size() * 2 * kCallNames.size() * 2> all{};
  std::size_t next = 0;
  for (const auto& [from, to] : kPairs) {
    for (const bool between_nodes : {false, true}) {
      for (std::size_t call = 0; call < kCallNames.size(); ++call) {
        for (const bool large : {false, true})
          all[next++] = {between_nodes, from, to, static_cast<Call>(call), large};
      }
    }
  }
  return all;
}();

}  // namespace inquest::probe
