#pragma once

#include <string>

#include "analyzer/case/launch.h"

namespace inquest::doctor {

// The path of the MPI library that belongs to a launcher. One that serves any MPI, such as srun, gets the one
// that the environment offers. Throws std::runtime_error, with the candidates, if there is not exactly one.
std::string find_mpi_library(const Command& launcher, Settings environment);

// As against a wrapper, such as a script that binds each rank to a GPU.
bool is_mpi_program(const std::string& path);

}  // namespace inquest::doctor
