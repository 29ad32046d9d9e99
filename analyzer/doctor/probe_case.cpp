#include "analyzer/doctor/probe_case.h"

#include "analyzer/doctor/prober.h"
#include "analyzer/read/state/libraries.h"
#include "analyzer/read/state/read_state.h"
#include "analyzer/read/state/variables.h"
#include "analyzer/run/forwarding.h"

namespace inquest::doctor {
namespace {

// A record has the ranks' variables. Without one, those that they were launched with tell which fixes are
// made.
void note_variables(const Command& launcher, Facts& facts) {
  Settings variables = settings_of(launcher);
  variables.merge(own_environment());
  for (const auto& [name, value] : variables) state::note_variable(name, value, {}, facts);
}

}  // namespace

Facts mpi_facts(const Rank& rank) {
  Facts facts;
  read_probe_output(rank.text(Key::mpi_version), {}, facts);
  return facts;
}

std::string testing_line(std::optional<std::size_t> place) {
  return "inquest doctor: the probe was testing " +
         (place ? describe(probe::kTransfers[*place]) : "the installation");
}

Diagnosis diagnose_launch(Case job, const Command& launcher, const Catalogue& catalogue) {
  job.commands = {launcher};
  job.commands[0].emplace_back(kProgram);
  job.facts.set("job.program", kProgram);
  job.facts.set("job.doctor", true);
  job.ran_under_inquest = true;
  return diagnose(std::move(job), catalogue);
}

Diagnosis diagnose_observations(std::span<const Observation> observations, const Examination& examination,
                                const Catalogue& catalogue) {
  Case job{.facts = mpi_facts(*observations.front().rank)};
  note_library(examination.mpi_library, {}, job.facts);
  note_variables(examination.launcher, job.facts);
  const Fact* vendor = job.facts.find("mpi.vendor");
  if (const std::string kind =
          Launch(examination.launcher).kind(vendor ? inquest::to_string(vendor->value) : "");
      !kind.empty())
    job.facts.set("job.launcher", kind);
  for (const std::string& host : examination.hosts) job.nodes.push_back({host});
  for (const auto& [rank, facts, messages] : observations) {
    Process& process = job.processes.emplace_back(
        Process{.id = {rank->host, rank->pid, rank->number(Key::rank)}, .facts = facts});
    if (rank->has(Key::visible_devices))
      state::note_variable("CUDA_VISIBLE_DEVICES", rank->text(Key::visible_devices), {}, process.facts);
    for (const std::string& text : messages) process.messages.push_back({text});
  }
  Diagnosis diagnosis = diagnose_launch(std::move(job), examination.launcher, catalogue);
  // Nobody died, so there are no stacks to show.
  diagnosis.groups.clear();
  return diagnosis;
}

}  // namespace inquest::doctor
