#pragma once

#include <optional>
#include <string>

#include "analyzer/case/facts.h"

namespace inquest {

// What one source says of an MPI's support for GPU memory.
struct GpuSupport {
  std::optional<bool> built;
  std::optional<bool> enabled;
  std::string setting;  // what switched it on or off, such as "MV2_USE_CUDA=0"
};

// Sets mpi.gpu_built and mpi.gpu_enabled in `into`, with one piece of evidence that tells both. The MPI's
// name and version, and the build if `support` does not give it, are those in `mpi`.
void note_gpu_support(GpuSupport support, Origin origin, const Facts& mpi, Facts& into);

// Sets mpi.gpu_enabled in `environment` if one of its env.* facts is a switch of the MPI in `mpi`. A variable
// that was not seen decides nothing.
void note_gpu_switches(const Facts& mpi, Facts& environment);

// The ways in which MPIs spell a flag.
std::optional<bool> as_flag(const std::string& value);

// Whether a list of Open MPI components, such as "^cuda", keeps the CUDA accelerator out.
bool excludes_cuda(const std::string& components);

}  // namespace inquest
