#pragma once

#include <dlfcn.h>

#include <cstring>

#include "collector/agent/mpi/abi.h"

// The constants of each ABI, for the agent and for doctor's probe. Not signal-safe.
namespace inquest::agent {

inline constexpr const char* kOpenMpiWorld = "ompi_mpi_comm_world";

// `library` is any address in the MPI. `object` finds one of its variables by name, as a Word, and `function`
// one of its functions.
template <typename FindObject, typename FindFunction>
Abi describe_abi(const void* library, bool has_open_mpi_world, FindObject object, FindFunction function) {
  Dl_info module{};
  const bool standard = dladdr(library, &module) != 0 && std::strstr(module.dli_fname, "libmpi_abi");
  if (standard) {
    return {.family = Abi::Family::standard,
            .handle_mask = ~Word{0},
            .world = 0x101,
            .self = 0x102,
            .null_communicator = 0x100,
            .null_request = 0x180,
            .in_place = 1,
            .wildcards = {-1, -2, -3},
            .cartesian = 211,
            .graph = 212,
            .distributed_graph = 213,
            .from_fortran = {function("PMPI_Comm_fromint"), function("PMPI_Type_fromint"),
                             function("PMPI_Request_fromint")}};
  }
  if (has_open_mpi_world) {
    return {
        .family = Abi::Family::open_mpi,
        .handle_mask = ~Word{0},
        .world = object(kOpenMpiWorld),
        .self = object("ompi_mpi_comm_self"),
        .null_communicator = object("ompi_mpi_comm_null"),
        .null_request = object("ompi_request_null"),
        .in_place = 1,
        .empty_requests = {object("ompi_request_empty"), object("ompi_request_empty_send")},
        .wildcards = {-1, -1, -2},
        .cartesian = 1,
        .graph = 2,
        .distributed_graph = 3,
        .from_fortran = {function("PMPI_Comm_f2c"), function("PMPI_Type_f2c"), function("PMPI_Request_f2c")}};
  }
  return {.family = Abi::Family::mpich,
          .handle_mask = 0xffffffff,
          .world = 0x44000000,
          .self = 0x44000001,
          .null_communicator = 0x04000000,
          .null_request = 0x2c000000,
          .in_place = ~Word{0},
          .wildcards = {-2, -1, -1},
          .cartesian = 2,
          .graph = 1,
          .distributed_graph = 3};
}

}  // namespace inquest::agent
