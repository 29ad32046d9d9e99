#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/diagnose/diagnosis.h"
#include "collector/doctor/protocol.h"

// What doctor found, as every format presents it.
namespace inquest::doctor {

enum class Outcome {
  skipped,  // it does not apply, or was not asked for
  not_run,  // an earlier failure was in the way
  passed,
  warning,
  // The rest are failures.
  failed,
  wrong,
  crashed,
  caught,  // MPI accessed device memory with the CPU, which would have crashed
  hung
};

std::string_view to_string(Outcome outcome);

constexpr bool is_failure(Outcome outcome) {
  return outcome >= Outcome::failed;
}

struct Result {
  Outcome outcome = Outcome::skipped;
  std::optional<std::size_t> problem;  // index into Examination::problems
  std::string detail;
};

struct Check {
  std::string name;
  std::string host;        // empty if it is about the whole job
  std::vector<int> ranks;  // empty if it holds for all of the host's
  Result result;
};

// Places in probe::kTransfers.
using Places = std::vector<std::size_t>;

// A fix of the catalogue that was run.
struct Trial {
  std::string text;
  std::string command;
  bool worked = false;
  std::string detail;
};

struct Problem {
  Outcome outcome;
  std::string check;  // its name, unless transfers failed
  Diagnosis diagnosis;
  std::string output;  // the end of the launcher's, where nothing explains it
  std::string folder;  // the case, if it was kept
  std::vector<Trial> trials;

  [[nodiscard]] const Trial* cure() const;
};

struct Examination {
  Command launcher;
  std::string mpi_library;
  std::string mpi;  // "Open MPI 4.1.6", if it loaded
  std::vector<std::string> hosts;
  std::size_t ranks = 0;
  bool has_gpu = false;
  std::vector<Check> checks;
  std::array<Result, probe::kTransfers.size()> transfers;
  std::vector<Problem> problems;
  int launches = 0;

  [[nodiscard]] bool healthy() const;
  [[nodiscard]] Places places_of(std::size_t problem) const;
};

// "MPI_Bcast of 2 MiB from host to device memory, between nodes".
std::string describe(const probe::Transfer& transfer);

}  // namespace inquest::doctor
