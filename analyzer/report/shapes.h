#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/diagnose/diagnosis.h"

// What the pictures of a job show, for the HTML page and the desk to draw. They point into the diagnosis.
namespace inquest {

// Frames that some groups share, and the branches in which those groups part.
struct Branch {
  std::vector<std::size_t> groups;   // indices into Diagnosis::groups; one alone in a branch that ends
  std::vector<const Frame*> frames;  // outermost first
  std::vector<Branch> branches;

  [[nodiscard]] std::vector<std::size_t> processes(const Diagnosis& diagnosis) const;
};

inline constexpr std::size_t kMostMergedGroups = 200;

// The stacks of the first groups, joined where they have the same callers.
std::vector<Branch> merged_stacks(const Diagnosis& diagnosis);

struct NodeProcesses {
  std::string host;
  std::vector<std::size_t> processes;  // indices into Case::processes
};

// Both nodes and processes are in the order of their ranks.
std::vector<NodeProcesses> processes_by_node(const Case& job);

// A buffer against its allocation and the fault address.
struct BufferLayout {
  enum class Kind { home, freed, message, beyond };
  struct Bar {
    Kind kind;
    Span span;
  };
  struct Track {
    std::string label;
    std::vector<Bar> bars;
    std::string caption;
  };

  Span whole;  // never empty
  std::vector<Track> tracks;
};

// Empty if the message's extent is not known, or is nothing.
std::optional<BufferLayout> layout_of(const Buffer& buffer, const Process& process);

// Null unless the diagnosis has tied the failure to a buffer.
const Buffer* blamed_buffer(const Process& process);

// Without the calls that have returned and left a request for the same buffer.
std::vector<std::reference_wrapper<const Buffer>> distinct_buffers(const Memory& memory);

}  // namespace inquest
