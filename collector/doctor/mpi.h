#pragma once

#include <optional>
#include <string>

#include "collector/doctor/library.h"

namespace inquest::probe {

// A handle of any ABI. MPICH fills only the low half, so one that a call returns must start as zero.
using Handle = agent::Word;

struct Mpi {
  Handle world;
  Handle byte;
  Handle real;  // MPI_DOUBLE
  Handle sum;
};

// Says the library's version, or why it does not load.
std::optional<Mpi> load_mpi(const char* path);

// Throws std::runtime_error, should MPI return an error and not end the job.
template <typename... Arguments>
[[gnu::always_inline]] inline void call_mpi(const char* name, Arguments... arguments) {
  if (const int error = call_named(name, arguments...); error != 0)
    throw std::runtime_error(std::string(name) + " returned error " + std::to_string(error));
}

}  // namespace inquest::probe
