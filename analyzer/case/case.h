#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/case/facts.h"
#include "analyzer/case/memory.h"
#include "analyzer/case/origin.h"
#include "collector/symbols/frame.h"

namespace inquest {

// In the order in which they are suspected of being the first failure.
enum class State { crashed, aborted, exited, killed, waiting, running };

std::string_view to_string(State state);

// "SIGSEGV" for 11, by the numbers of Linux on x86-64, Arm and POWER.
std::string signal_name(int signal);

// How a process that died of a signal is described.
State state_after(int signal);

// A line of machine output, without its labels and with each run of white space made one space.
struct Message {
  std::string text;
  Origin origin;
  int run = 0;  // a ticket may show several runs of a job
};

// Most logs name no rank, and some no host or pid.
struct ProcessId {
  std::string host;
  std::optional<std::int64_t> pid;
  std::optional<int> rank;
};

struct Thread {
  std::int64_t tid = 0;
  std::string name;
  std::shared_ptr<const Stack> stack;
};

struct Process {
  ProcessId id;
  int run = 0;
  State state = State::running;
  std::optional<int> signal;
  std::optional<int> signal_code;  // si_code
  std::optional<std::uint64_t> fault_address;
  std::optional<int> exit_status;
  std::optional<std::int64_t> ended_at;  // nanoseconds since 1970 by its node's clock; records only
  // Filled by diagnose/: nanoseconds from the job's start to its end, comparable between nodes.
  std::optional<std::int64_t> ended_after;
  Origin origin;  // where its end is reported

  // The thread that failed, or else the one that calls MPI, from the faulting frame outwards: without the
  // frames of signal handlers or of Inquest. Equal stacks may share one copy. Null if there is none.
  std::shared_ptr<const Stack> stack;
  Origin stack_origin;
  std::vector<Thread> other_threads;

  std::vector<Message> messages;  // in the order printed
  Facts facts;
  std::optional<Memory> memory;  // both only in records
  std::optional<Activity> activity;

  [[nodiscard]] const Stack& frames() const;
};

struct Node {
  std::string host;
  Facts facts;
  std::map<std::string, std::string> traits;  // what should be the same on every node, in words
  // By its own clock: when its first process started, and when its first rank left MPI_Init.
  std::int64_t started = 0;
  std::optional<std::int64_t> mpi_started;
};

// All that is known of one job, from any mix of records and logs.
struct Case {
  std::vector<std::string> sources;  // the files that were read
  std::vector<Process> processes;
  std::vector<Node> nodes;                // those that left a record
  std::vector<std::string> silent_hosts;  // those that a bundle names as having left none
  std::vector<Message> messages;          // output that no one process can be held to
  Facts facts;
  // The job's command lines, the latest last. They show what has been tried.
  std::vector<std::vector<std::string>> commands;
  // A bounded sample of what a person wrote around the output. It finds related signatures, and is never
  // evidence.
  std::string prose;
  std::vector<std::string> warnings;  // what could not be read or recorded

  bool ran_under_inquest = false;  // even if it left no record

  std::uint32_t add_source(std::string name);
};

}  // namespace inquest
