#include "collector/agent/mpi/objects.h"

#include "collector/agent/mpi/predefined_datatypes.h"
#include "collector/agent/process/process.h"
#include "collector/agent/process/symbols.h"

namespace inquest::agent {
namespace {

using flight::Communicator;
using flight::Datatype;
using flight::Pattern;

// MPICH's handles are ints, some of them negative, and on POWER the caller must extend their sign.
Word as_argument(Word handle) {
  return abi.family == Abi::Family::mpich ? Word(std::int64_t{static_cast<std::int32_t>(handle)}) : handle;
}

template <typename Value>
Value as_argument(Value value) {
  return value;
}

// A question to the MPI itself, which no profiling tool sees.
class Query {
 public:
  explicit constexpr Query(const char* name) : name_(name) {}

  template <typename... Values>
  bool operator()(Values... values) {
    if (!function_) function_ = abi.provider->find(name_);
    return function_ && call(function_, as_argument(values)...) == 0;
  }

 private:
  const char* name_;
  std::atomic<void*> function_{};
};

constinit Query type_size("PMPI_Type_size_x");
constinit Query type_extent("PMPI_Type_get_extent_x");
constinit Query type_true_extent("PMPI_Type_get_true_extent_x");
constinit Query type_name("PMPI_Type_get_name");
constinit Query comm_rank("PMPI_Comm_rank");
constinit Query comm_size("PMPI_Comm_size");
constinit Query comm_is_inter("PMPI_Comm_test_inter");
constinit Query comm_remote_size("PMPI_Comm_remote_size");
constinit Query comm_group("PMPI_Comm_group");
constinit Query translate_ranks("PMPI_Group_translate_ranks");
constinit Query group_free("PMPI_Group_free");
constinit Query topology_of("PMPI_Topo_test");
constinit Query dimensions_of("PMPI_Cartdim_get");
constinit Query graph_neighbours("PMPI_Graph_neighbors_count");
constinit Query distributed_neighbours("PMPI_Dist_graph_neighbors_count");

template <typename Table, typename Value>
void store(Table& table, Word handle, Value value) {
  value.born = next_order();
  const MpiLock lock;
  if (Value* stored = lock ? table.insert(handle) : nullptr) *stored = value;
}

void describe_datatype(Word handle, bool with_name) {
  Datatype type{.handle = handle};
  std::int64_t lower_bound = 0;
  if (!type_size(handle, &type.size) || !type_extent(handle, &lower_bound, &type.extent) ||
      !type_true_extent(handle, &type.true_lower_bound, &type.true_extent)) {
    return;
  }
  std::array<char, 256> name{};
  if (int length = 0; with_name && type_name(handle, name.data(), &length)) copy_text(type.name, name.data());
  store(record->mpi.datatypes, handle, type);
}

void learn_predefined_datatypes() {
  if (abi.family == Abi::Family::open_mpi) {
    // Its Fortran handles number them, from MPI_DATATYPE_NULL at 0.
    auto& constants = abi.fortran_constants[static_cast<std::size_t>(Abi::Handle::datatype)];
    for (std::int32_t index = 1; index < std::ssize(constants); ++index) {
      constants[index] = convert_fortran_handle(Abi::Handle::datatype, index);
      if (constants[index] != 0) describe_datatype(constants[index], true);
    }
    return;
  }
  for (const PredefinedDatatype& known : kPredefinedDatatypes) {
    Datatype type{.handle = abi.family == Abi::Family::mpich ? known.mpich : known.standard,
                  .size = known.size,
                  .extent = known.extent,
                  .true_extent = known.true_extent};
    copy_text(type.name, known.name);
    store(record->mpi.datatypes, type.handle, type);
  }
}

Communicator describe_communicator(Word handle) {
  Communicator described{};
  comm_rank(handle, &described.rank);
  comm_size(handle, &described.size);
  if (int inter = 0; comm_is_inter(handle, &inter) && inter != 0) {
    comm_remote_size(handle, &described.remote_size);
    return described;
  }
  int topology = -1;
  int weighted = 0;
  topology_of(handle, &topology);
  if (topology == abi.cartesian && dimensions_of(handle, &described.sources)) described.sources *= 2;
  if (topology == abi.graph) graph_neighbours(handle, described.rank, &described.sources);
  described.destinations = described.sources;
  if (topology == abi.distributed_graph) {
    distributed_neighbours(handle, &described.sources, &described.destinations, &weighted);
  }
  return described;
}

// The world rank of its rank 0, which tells apart the communicators that one call makes.
int leader_of(Word handle) {
  Word group = 0;
  Word world = 0;
  const int first = 0;
  int leader = -1;
  if (!comm_group(handle, &group)) return leader;
  if (comm_group(abi.world, &world)) {
    translate_ranks(group, 1, &first, world, &leader);
    group_free(&world);
  }
  group_free(&group);
  return leader;
}

std::optional<Communicator> known_communicator(Word handle) {
  const MpiLock lock;
  const Communicator* known = lock ? record->mpi.communicators.find(handle) : nullptr;
  return known ? std::optional(*known) : std::nullopt;
}

}  // namespace

void learn_predefined_objects() {
  learn_predefined_datatypes();
  if (abi.family == Abi::Family::open_mpi)
    abi.fortran_constants[static_cast<std::size_t>(Abi::Handle::communicator)] = {abi.world, abi.self};
  Communicator world = describe_communicator(abi.world);
  world.identity = flight::kWorldIdentity;
  record->mpi.rank = world.rank;
  record->mpi.size = world.size;
  store(record->mpi.communicators, abi.world, world);
  store(record->mpi.communicators, abi.self, Communicator{.size = 1, .identity = flight::kSelfIdentity});
}

void learn_datatype(Word handle) {
  // Committing again changes nothing, and a predefined one keeps its name.
  if (!known_datatype(handle)) describe_datatype(handle, false);
}

void forget_datatype(Word handle) {
  const MpiLock lock;
  const Datatype* known = lock ? record->mpi.datatypes.find(handle) : nullptr;
  if (!known || known->name[0] != '\0') return;
  // An open request may still use it.
  record->mpi.freed_datatypes.push() = *known;
  record->mpi.datatypes.erase(handle);
}

std::optional<Datatype> known_datatype(Word handle) {
  const MpiLock lock;
  const Datatype* known = lock ? record->mpi.datatypes.find(handle) : nullptr;
  return known ? std::optional(*known) : std::nullopt;
}

void learn_communicator(Arguments arguments, const flight::Call& call) {
  const Word handle = arguments.handle_at('x', Abi::Handle::communicator, 0);
  if (handle == 0 || handle == abi.null_communicator) return;
  const Pattern pattern = arguments.shape().pattern;
  const auto parent = known_communicator(call.communicator);
  // A copy is not asked: after MPI_Comm_idup it is not ready for that.
  if (pattern == Pattern::copy_comm && !parent) return;
  Communicator made = pattern == Pattern::copy_comm && parent ? *parent : describe_communicator(handle);
  made.collectives = 0;
  made.site = call.site;
  made.identity = 0;
  if (parent && parent->identity > 0 && pattern != Pattern::group_comm && made.remote_size == 0 &&
      made.size > 1) {
    const int leader = pattern == Pattern::copy_comm ? 0 : leader_of(handle);
    made.identity = flight::mix(flight::mix(parent->identity, call.sides[0].tag), leader) | 4;
  }
  store(record->mpi.communicators, handle, made);
}

void forget_communicator(Word handle) {
  if (const MpiLock lock; lock) record->mpi.communicators.erase(handle);
}

}  // namespace inquest::agent
