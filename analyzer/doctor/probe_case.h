#pragma once

#include <span>

#include "analyzer/doctor/answers.h"
#include "analyzer/doctor/examination.h"

// Brings the probe's answers before the catalogue, as facts.
namespace inquest::doctor {

// What one rank showed, without dying of it.
struct Observation {
  const Rank* rank;
  Facts facts;
  std::vector<std::string> messages;
};

// The MPI's vendor and version.
Facts mpi_facts(const Rank& rank);

// Says which transfer was being made, if any. The log reader takes the transfer's facts from it, so that a
// case which is kept has them too.
std::string testing_line(std::optional<std::size_t> place);

// The fixes are for `launcher` with the user's own program.
Diagnosis diagnose_launch(Case job, const Command& launcher, const Catalogue& catalogue);

// Its processes are in the order of the observations.
Diagnosis diagnose_observations(std::span<const Observation> observations, const Examination& examination,
                                const Catalogue& catalogue);

}  // namespace inquest::doctor
