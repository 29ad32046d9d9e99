#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/case/activity.h"
#include "analyzer/case/memory_map.h"

namespace inquest {

enum class Location { host, pinned, managed, device, unmapped, unknown };

std::string_view to_string(Location location);

// Memory that came from the CUDA driver, or under --check from malloc.
struct Allocation {
  Span span;
  Location location = Location::unknown;
  std::optional<int> device;
  std::string call;  // empty if the allocation was not seen, and only the driver reported it
  SharedStack allocated_at;
  std::uint64_t allocated_order = 0;  // orders count a process's allocations and frees together
  std::optional<std::uint64_t> freed_order;
  SharedStack freed_at;
};

// What is known of an address.
struct Place {
  Location location = Location::unknown;
  std::optional<Allocation> allocation;
  bool freed = false;
  bool readable = true;
  bool writable = true;
};

// One buffer argument of an MPI call.
struct Buffer {
  std::string call;
  SharedStack site;
  Transfer transfer;
  Progress progress = Progress::finished;
  std::uint64_t address = 0;
  std::optional<std::int64_t> count;
  std::string datatype;
  std::optional<std::uint64_t> bytes;  // of the message
  std::optional<Span> span;            // all that the datatype touches
  std::string communicator;
  std::uint64_t memory_order = 0;  // allocations and frees before the call

  // Filled by diagnose/.
  Place place;
  std::optional<bool> overrun;
  bool holds_fault = false;
};

// A failed process_vm_readv or process_vm_writev.
struct FailedCopy {
  int error = 0;
  std::int64_t time = 0;
  Span local;
  std::int64_t remote_pid = 0;
  Span remote;
};

// What --check found; schema.sql has the kinds.
struct Violation {
  std::string kind;
  std::uint64_t address = 0;
  std::optional<std::uint64_t> other_address;
  std::string call;  // these three only of a race
  SharedStack site;
  std::string work;
};

// A process's memory as its record shows it.
struct Memory {
  MemoryMap mappings;
  bool mappings_current = false;  // those of a process that was killed are from some time before
  bool has_driver = false;
  std::vector<Allocation> live;   // by address
  std::vector<Allocation> freed;  // the latest, newest first
  // The driver's answers at the time of death. An answer of `host` means that it does not know the address.
  std::vector<std::pair<std::uint64_t, Allocation>> driver_answers;
  // Whether every allocation was seen, so that an address outside all of them is not GPU memory.
  bool allocations_complete = false;
  std::vector<Buffer> buffers;  // most pressing first, then newest first
  std::vector<FailedCopy> failed_copies;
  std::vector<Violation> violations;
};

}  // namespace inquest
