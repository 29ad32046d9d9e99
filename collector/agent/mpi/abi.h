#pragma once

#include <array>

#include "collector/agent/flight/flight_record.h"
#include "collector/agent/mpi/provider.h"

namespace inquest::agent {

// What differs between the ABIs of Open MPI, of MPICH and of MPI 5.
struct Abi {
  enum class Family { open_mpi, mpich, standard };
  enum class Handle { communicator, datatype, request };

  const void* library;  // as in Provider
  const Provider* provider;
  Family family;
  Word handle_mask;  // MPICH's handles are 32 bits wide
  Word world;
  Word self;
  Word null_communicator;
  Word null_request;
  Word in_place;
  std::array<Word, 2> empty_requests;
  flight::Wildcards wildcards;
  int cartesian;
  int graph;
  int distributed_graph;
  bool threaded;  // several threads may call MPI at once

  std::array<void*, 3> from_fortran;  // by Handle; null where the integer is the handle

  // The predefined communicators and datatypes by their numbers in Fortran; zero for any other.
  std::array<std::array<Word, 128>, 2> fortran_constants;

  // Whether this is the one handle that stands for every request that was complete at once.
  [[nodiscard]] bool is_shared_request(Word request) const {
    return family == Family::open_mpi ? request == empty_requests[0] || request == empty_requests[1]
                                      : request >> 30 == 1;
  }
};

// Of the first MPI that was initialised. Its `library` matches no provider before then.
extern constinit Abi abi;

// None of these is signal-safe.
void choose_abi(const Provider& provider);
Word convert_fortran_handle(Abi::Handle kind, std::int32_t value);

[[gnu::always_inline]] inline Word handle_from_fortran(Abi::Handle kind, std::int32_t value) {
  const bool listed =
      kind != Abi::Handle::request && value >= 0 && value < std::ssize(abi.fortran_constants[0]);
  const Word constant = listed ? abi.fortran_constants[static_cast<std::size_t>(kind)][value] : 0;
  return constant != 0 ? constant : convert_fortran_handle(kind, value);
}

// Turns the addresses that stand for MPI_IN_PLACE and MPI_BOTTOM in Fortran into C's values.
Word buffer_from_fortran(Word address);

}  // namespace inquest::agent
