#include "collector/agent/mpi/abi.h"

#include "collector/agent/mpi/abi_table.h"
#include "collector/agent/process/process.h"
#include "collector/agent/process/symbols.h"

namespace inquest::agent {
namespace {

// The address of a variable of the MPI. The executable's copy, if it has one, is the one in use.
Word object(const char* name) {
  void* address = global_symbol(name);
  return reinterpret_cast<Word>(address ? address : abi.provider->find(name));
}

// Fortran's marker for IN_PLACE or BOTTOM: a variable itself, or one that MPICH fills with its address.
struct Marker {
  Word variable;
  Word f08_variable;
  const Word* holder;

  [[nodiscard]] bool is(Word address) const {
    return address == variable || address == f08_variable || (holder && address == *holder);
  }
};

Marker in_place_marker;
Marker bottom_marker;

Marker marker(const char* open_mpi, const char* mpich_f08, const char* mpich) {
  if (abi.family == Abi::Family::open_mpi) return {object(open_mpi)};
  return {0, object(mpich_f08), reinterpret_cast<const Word*>(object(mpich))};
}

}  // namespace

constinit Abi abi{.library = &abi};

void choose_abi(const Provider& provider) {
  abi.provider = &provider;
  abi = describe_abi(provider.library, symbol_near(provider.library, kOpenMpiWorld) != nullptr, object,
                     [&](const char* name) { return provider.find(name); });
  abi.provider = &provider;
  abi.library = provider.library;
  record->mpi.wildcards = abi.wildcards;
  in_place_marker = marker("mpi_fortran_in_place_", "MPIR_F08_MPI_IN_PLACE", "MPIR_F_MPI_IN_PLACE");
  bottom_marker = marker("mpi_fortran_bottom_", "MPIR_F08_MPI_BOTTOM", "MPIR_F_MPI_BOTTOM");
}

Word convert_fortran_handle(Abi::Handle kind, std::int32_t value) {
  void* convert = abi.from_fortran[static_cast<std::size_t>(kind)];
  if (!convert) return static_cast<std::uint32_t>(value);
  // Outside its lifetime Open MPI would abort, and blame the conversion.
  return record->mpi.phase == flight::Mpi::Phase::running ? call<Word>(convert, value) : 0;
}

Word buffer_from_fortran(Word address) {
  if (address == 0 || bottom_marker.is(address)) return 0;
  return in_place_marker.is(address) ? abi.in_place : address;
}

}  // namespace inquest::agent
