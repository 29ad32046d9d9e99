#pragma once

#include <optional>

#include "collector/agent/check/ranges.h"
#include "collector/agent/mpi/objects.h"

namespace inquest::agent {

// From the first byte that one side of a call touches to the last.
struct Message : Range {
  bool receives;
  bool dense;  // it touches every byte between
};

// Columns of one array interleave and do not overlap. Only a datatype's first byte is surely touched.
inline Range surely_touched(const Message& message) {
  return {message.begin, message.dense ? message.end : message.begin + 1};
}

// Nothing if that side moves no data, or its datatype is not known. Hold an MpiLock.
inline std::optional<Message> message_of(const flight::Call& call, int index) {
  using flight::Call;
  const flight::Side& side = call.sides[index];
  if ((call.flags & (Call::kHasBuffer | Call::kUnsized) << index) != Call::kHasBuffer << index ||
      side.count <= 0 || (flight::shape_of(call.kind).has('p') && side.peer == abi.wildcards.proc_null))
    return std::nullopt;
  flight::Reach reach = call.reach[index];
  if ((call.flags & Call::kHasReach << index) != 0) {
    // The block for a neighbour that is MPI_PROC_NULL may lie anywhere.
    if (flight::shape_of(call.kind).pattern >= flight::Pattern::neighbor_gather) return std::nullopt;
  } else {
    // A request may outlive its datatype, whose handle then goes to another.
    const flight::Datatype* type = record->mpi.datatypes.find(side.datatype);
    if (!type || type->born > call.order) return std::nullopt;
    reach = type->reach(side.count);
  }
  const Range range{side.address + reach.begin, side.address + reach.end};
  if (reach.bytes <= 0 || range.begin >= range.end) return std::nullopt;
  return Message{range, index == 1 || (call.flags & Call::kFirstReceives) != 0,
                 reach.bytes == reach.end - reach.begin};
}

}  // namespace inquest::agent
