#include "collector/agent/mpi/collectives.h"

#include <limits>

#include "collector/agent/mpi/objects.h"

namespace inquest::agent {
namespace {

using flight::Call;
using flight::Pattern;

// How many blocks each buffer holds on this rank; none if the buffer is ignored here.
std::array<int, 2> blocks_of(Pattern pattern, const flight::Communicator& group, bool root) {
  switch (pattern) {
    case Pattern::reduce:
      return {1, root ? 1 : 0};
    case Pattern::exscan:
      return {1, group.rank > 0 ? 1 : 0};
    case Pattern::gather:
      return {1, root ? group.size : 0};
    case Pattern::scatter:
      return {root ? group.size : 0, 1};
    case Pattern::allgather:
      return {1, group.size};
    case Pattern::alltoall:
      return {group.size, group.size};
    case Pattern::reduce_scatter:
      return {group.size, 1};
    case Pattern::neighbor_gather:
      return {1, group.sources};
    case Pattern::neighbor_all:
      return {group.destinations, group.sources};
    default:
      return {1, 1};
  }
}

// Returns false if a datatype is not known.
bool measure_blocks(const Arguments& arguments, int index, int blocks, Call& call) {
  const flight::Shape& shape = arguments.shape();
  const auto letter = [&](char lower) { return static_cast<char>(index == 0 ? lower : lower - 'a' + 'A'); };
  const bool own_types = shape.has(letter('w'));
  flight::Side& side = call.sides[index];
  flight::Reach reach{std::numeric_limits<std::int64_t>::max(), std::numeric_limits<std::int64_t>::min(), 0};
  auto type = known_datatype(side.datatype);
  side.count = 0;
  for (int block = 0; block < blocks; ++block) {
    const std::int64_t count = arguments.element<std::int32_t>(letter('v'), block);
    if (count <= 0) continue;
    if (own_types) type = known_datatype(arguments.handle_at(letter('w'), Abi::Handle::datatype, block));
    if (!type) return false;
    // Displacements are in elements, or with a datatype a block in bytes; the neighbour form's are 64 bits.
    std::int64_t start = side.count;
    if (own_types && shape.pattern == Pattern::neighbor_all) {
      start = arguments.element<std::int64_t>(letter('d'), block);
    } else if (shape.has(letter('d'))) {
      start = arguments.element<std::int32_t>(letter('d'), block);
    }
    const flight::Reach touched = type->reach(count);
    start *= own_types ? 1 : type->extent;
    reach = {std::min(reach.begin, start + touched.begin), std::max(reach.end, start + touched.end),
             reach.bytes + touched.bytes};
    side.count += count;
  }
  call.reach[index] = side.count > 0 ? reach : flight::Reach{};
  call.flags |= Call::kHasReach << index;
  return true;
}

}  // namespace

void describe_collective(Arguments arguments, Call& call) {
  const flight::Shape& shape = arguments.shape();
  // The entry stays where it is while its communicator is in use.
  const flight::Communicator* group = nullptr;
  if (const MpiLock lock; lock) group = enter_collective(call.communicator);
  call.sides[0].tag = group ? group->collectives - 1 : -1;
  if (!group || group->remote_size > 0) {
    call.flags |= Call::kUnsized | Call::kUnsized << 1;
    return;
  }
  const bool root = shape.has('r') && call.sides[0].peer == group->rank;
  if (shape.pattern == Pattern::broadcast && !root) call.flags |= Call::kFirstReceives;
  const std::array blocks = blocks_of(shape.pattern, *group, root);
  for (int index = 0; index < 2; ++index) {
    if (blocks[index] == 0) call.flags &= ~(Call::kHasBuffer << index);
    if ((call.flags & Call::kHasBuffer << index) == 0) continue;
    if (shape.has("vV"[index])) {
      if (!measure_blocks(arguments, index, blocks[index], call)) call.flags |= Call::kUnsized << index;
    } else if (shape.pattern == Pattern::reduce_scatter && shape.has('v')) {
      call.sides[index].count = arguments.element<std::int32_t>('v', group->rank);
    } else {
      call.sides[index].count *= blocks[index];
    }
  }
}

}  // namespace inquest::agent
