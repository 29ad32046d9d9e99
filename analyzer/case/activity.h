#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "collector/store/sample.h"
#include "collector/symbols/frame.h"

namespace inquest {

// Of an MPI call or its request, most pressing first.
enum class Progress { in_call, awaited, open, inactive, finished };

inline bool is_active(Progress progress) {
  return progress <= Progress::open;
}

// One direction of a call.
struct Transfer {
  static constexpr int kAny = -1;
  static constexpr int kNoProcess = -2;

  bool receives = false;
  std::optional<int> peer;  // or the root
  std::optional<int> tag;
};

struct Call {
  std::string name;
  SharedStack site;
  Progress progress = Progress::finished;
  std::string communicator;              // the same in all its members; empty if unknown
  std::optional<std::int64_t> sequence;  // of a collective, in its communicator
  std::vector<Transfer> transfers;
};

struct Communicator {
  std::string name;
  int rank = 0;
  std::int64_t collectives = 0;  // that this member has entered
  SharedStack site;
};

struct CudaError {
  int code = 0;
  std::string call;
  SharedStack site;
  std::optional<std::uint64_t> bytes;  // that an allocation asked for
  std::int64_t later_launches = 0;
  std::int64_t time = 0;
};

// From the driver's core dump. What is not known is empty.
struct KernelFault {
  std::int64_t exception = 0;
  SharedStack stack;
  std::string block;
  std::string first_thread;
  std::string last_thread;
};

// What a record shows a process to have been doing.
struct Activity {
  std::vector<Call> calls;  // each thread's latest, newest first; then the requests
  std::vector<Communicator> communicators;
  std::optional<CudaError> first_error;
  std::optional<CudaError> last_error;
  std::optional<CudaError> sticky_error;  // the first that ruined the context
  std::vector<std::string> kernels;       // the last launched, newest first
  std::optional<KernelFault> kernel_fault;
  std::vector<Sample> history;
  std::optional<std::uint64_t> stack_pointer;

  // Filled by diagnose/: the processes that it waits for, as indices into Case::processes.
  std::vector<std::size_t> waits_for;
};

}  // namespace inquest
