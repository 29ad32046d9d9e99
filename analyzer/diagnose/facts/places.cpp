#include "analyzer/diagnose/facts/places.h"

#include <algorithm>

#include "analyzer/diagnose/facts/recorded.h"

namespace inquest {
namespace {

// Registering pins part of the program's own memory, and says nothing of its size or its life.
bool only_registered(const Allocation& allocation) {
  return allocation.call == "cuMemHostRegister";
}

const Allocation* live_at(const Memory& memory, std::uint64_t address) {
  const auto after = std::ranges::upper_bound(memory.live, address, {},
                                              [](const Allocation& live) { return live.span.begin; });
  return after != memory.live.begin() && after[-1].span.holds(address) ? &after[-1] : nullptr;
}

const Allocation* freed_at(const Memory& memory, std::uint64_t address, std::uint64_t order) {
  const auto found = std::ranges::find_if(memory.freed, [&](const Allocation& freed) {
    return freed.span.holds(address) && freed.allocated_order <= order && !only_registered(freed);
  });
  return found == memory.freed.end() ? nullptr : &*found;
}

// Null if the driver was not asked, or did not answer.
const Allocation* driver_answer(const Memory& memory, std::uint64_t address) {
  for (const auto& [asked, answer] : memory.driver_answers) {
    if (asked == address || (answer.location != Location::host && answer.span.holds(address))) return &answer;
  }
  return nullptr;
}

// The driver keeps its device memory inside large ranges that the host may not touch, which look just like
// pages that the program has protected.
bool may_be_the_drivers(const Memory& memory, const Mapping& mapping, const Allocation* answer) {
  if (mapping.path.starts_with("/dev/nvidia")) return true;
  if (!memory.has_driver || !mapping.permissions.starts_with("---") || !mapping.path.empty()) return false;
  const auto inside = [&](const Allocation& allocation) { return mapping.span.holds(allocation.span.begin); };
  return !answer || !memory.allocations_complete || std::ranges::any_of(memory.live, inside) ||
         std::ranges::any_of(memory.freed, inside);
}

// Pieces that the virtual-memory API has mapped end to end are one range.
std::uint64_t end_of(const Memory& memory, const Allocation& allocation) {
  std::uint64_t end = allocation.span.end;
  for (const Allocation* piece = &allocation; piece && piece->call == "cuMemMap";
       piece = live_at(memory, end)) {
    end = piece->span.end;
  }
  return end;
}

std::optional<bool> overruns(const Memory& memory, const Buffer& buffer, const Span& span,
                             std::optional<std::uint64_t> fault) {
  const Place& place = buffer.place;
  if (place.allocation && !only_registered(*place.allocation)) {
    if (span.end <= end_of(memory, *place.allocation)) return false;
    // A datatype with gaps may rightly join two allocations.
    if (buffer.bytes == span.size() || !place_of(memory, span.end - 1).allocation) return true;
    return std::nullopt;
  }
  // The sizes of host allocations are not known, but the end of the memory around them is.
  const bool usable = buffer.transfer.receives ? place.writable : place.readable;
  if (!usable || buffer.address == 0 || (buffer.bytes != span.size() && !fault)) return std::nullopt;
  const Place beyond = place_of(memory, fault && span.holds(*fault) ? *fault : span.end - 1);
  const bool blocked = !(buffer.transfer.receives ? beyond.writable : beyond.readable);
  return blocked && (buffer.bytes == span.size() || !beyond.allocation) ? std::optional(true) : std::nullopt;
}

}  // namespace

Place place_of(const Memory& memory, std::uint64_t address, std::uint64_t order) {
  const std::optional<Mapping> mapping = memory.mappings.at(address);
  Place place{.readable = mapping && mapping->permissions.starts_with('r'),
              .writable = mapping && mapping->permissions.find('w') != std::string::npos};
  const Allocation* answer = driver_answer(memory, address);
  const Allocation* live = live_at(memory, address);
  const Allocation* freed =
      live && live->allocated_order <= order ? nullptr : freed_at(memory, address, order);
  const Allocation* found = live ? live : freed;
  const bool driver_knows = answer && answer->location != Location::host;
  // Since it was freed, the address may have gone to the host, or to an allocation that was not seen. A pool
  // keeps what is given back to it, and --check holds back what is given to free.
  const bool reused = !live && freed && freed->freed_order <= order && freed->location != Location::host &&
                      (place.readable || (driver_knows && !freed->call.ends_with("Async")));
  if (!found || reused) found = driver_knows ? answer : nullptr;

  if (found) {
    place.location = found->location;
    place.allocation = *found;
    place.freed = found->freed_order.has_value();
  } else if (!memory.mappings_current) {
    place.location = place.readable ? Location::host : Location::unknown;
  } else if (!mapping) {
    place.location = Location::unmapped;
  } else if (!may_be_the_drivers(memory, *mapping, answer)) {
    place.location = Location::host;
  }
  return place;
}

void classify_buffers(Process& process) {
  if (!process.memory) return;
  Memory& memory = *process.memory;
  const bool bad_access = process.facts.find("fault.kind") != nullptr;
  const std::optional<std::uint64_t> fault = bad_access ? process.fault_address : std::nullopt;
  for (Buffer& buffer : memory.buffers) {
    const Span span = buffer.span.value_or(Span{buffer.address, buffer.address});
    buffer.place = place_of(memory, span.begin, buffer.memory_order);
    if (span.size() > 0 && memory.mappings_current) buffer.overrun = overruns(memory, buffer, span, fault);
    // With no size, the buffer's allocation stands in for it.
    const auto& allocation = buffer.place.allocation;
    buffer.holds_fault = fault && (buffer.span ? span.holds(*fault)
                                               : fault == span.begin || (allocation && fault > span.begin &&
                                                                         allocation->span.holds(*fault)));
  }
}

}  // namespace inquest
