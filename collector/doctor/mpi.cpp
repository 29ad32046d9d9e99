#include "collector/doctor/mpi.h"

#include <algorithm>

#include "collector/agent/mpi/abi_table.h"
#include "collector/agent/mpi/predefined_datatypes.h"
#include "collector/doctor/say.h"

namespace inquest::probe {
namespace {

using Family = agent::Abi::Family;

Handle object(const char* name) {
  return reinterpret_cast<Handle>(find_symbol(name));
}

Handle datatype(Family family, std::string_view name, const char* open_mpi) {
  if (family == Family::open_mpi) return object(open_mpi);
  const auto* known = std::ranges::find(agent::kPredefinedDatatypes, name, &agent::PredefinedDatatype::name);
  return family == Family::mpich ? known->mpich : known->standard;
}

}  // namespace

std::optional<Mpi> load_mpi(const char* path) {
  void* library = open_globally(path);
  const void* init = library ? dlsym(library, "MPI_Init") : nullptr;
  if (!init) {
    say(Key::mpi_failure, dlerror());
    return std::nullopt;
  }
  std::array<char, 8192> version{};  // MPI_MAX_LIBRARY_VERSION_STRING, where it is largest
  int length = 0;
  call_mpi("MPI_Get_library_version", version.data(), &length);
  say(Key::mpi_version, version.data());

  const agent::Abi abi =
      agent::describe_abi(init, dlsym(library, agent::kOpenMpiWorld) != nullptr, object, find_symbol);
  return Mpi{.world = abi.world,
             .byte = datatype(abi.family, "MPI_BYTE", "ompi_mpi_byte"),
             .real = datatype(abi.family, "MPI_DOUBLE", "ompi_mpi_double"),
             .sum = abi.family == Family::open_mpi ? object("ompi_mpi_op_sum")
                    : abi.family == Family::mpich  ? 0x58000003
                                                   : 0x21};
}

}  // namespace inquest::probe
