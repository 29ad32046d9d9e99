#pragma once

#include <nlohmann/json.hpp>

#include <filesystem>
#include <ostream>
#include <string>
#include <vector>

#include "tests/analyzer/scratch_folder.h"

namespace inquest::jobs {

using Json = nlohmann::json;

// A path in the build tree, wherever that has been copied to. INQUEST_TEST_PREFIX names an installed tree
// to take bin/ and lib/ from.
std::string built(const std::string& path);

// The line of a test program that ends in `@marker`.
int line_of(const std::string& source, const std::string& marker);

struct Mpi {
  std::string name;
  std::string programs;  // the ending of the programs that are built for it
  std::string launcher;  // with its options
  std::string variables = {};
  bool built_with_cuda = false;

  [[nodiscard]] bool open_mpi() const { return programs == "openmpi"; }
  [[nodiscard]] bool from_debian() const { return name.starts_with("debian"); }
  // MPICH's library for the MPI-5 ABI cannot be asked how it was built.
  [[nodiscard]] std::string verdict_on_device_memory() const {
    return built_with_cuda     ? "mpi-cuda-switched-off"
           : programs == "abi" ? "gpu-buffer-unreadable"
                               : "mpi-built-without-cuda";
  }
  [[nodiscard]] std::string launch(int ranks, const std::string& program, const std::string& arguments) const;
};

std::ostream& operator<<(std::ostream& out, const Mpi& mpi);

// Debian's two, and conda-forge's where ./dev has fetched them. INQUEST_TEST_MPI names one to use instead,
// whose mpirun is on the PATH.
const std::vector<Mpi>& mpis();

// Whether INQUEST_TEST_GPU asks for the programs that nvcc built.
bool on_real_gpu();

struct Outcome {
  int status = 0;  // as a shell gives it
  std::string out;
  std::string err;
};

// A folder to run jobs in. Every command has a time limit.
class Workspace {
 public:
  // `inquest` is on the PATH, and $AGENT is the library.
  [[nodiscard]] Outcome shell(const std::string& command) const;

  // Under `inquest run`, with the case in ./case.
  [[nodiscard]] Outcome run(const std::string& variables, const std::string& command,
                            const std::string& options = "") const;

  [[nodiscard]] Json analyze(const std::string& inputs = "case") const;
  [[nodiscard]] std::string query(const std::string& sql) const;

  [[nodiscard]] std::vector<std::string> files() const;

  // Those that still run, after a short wait, of all that the commands started.
  [[nodiscard]] std::vector<std::string> leftover_processes() const;

  [[nodiscard]] std::filesystem::path path() const { return folder_.path(); }

 private:
  ScratchFolder folder_;
  ScratchFolder streams_;
};

// With each run of white space made one space.
std::string unwrapped(std::string text);

// The signature of the first finding, or "".
std::string verdict_of(const Json& diagnosis);

bool has_frame_at(const Json& frames, const std::string& file, int line);

}  // namespace inquest::jobs
