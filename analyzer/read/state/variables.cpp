#include "analyzer/read/state/variables.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>

namespace inquest::state {
namespace {

// A large log must not fill the memory with names.
constexpr std::size_t kMostFacts = 2000;

}  // namespace

void note_job_id(const std::string& name, const std::string& value, const Evidence& evidence, Facts& facts) {
  constexpr std::array<std::pair<std::string_view, const char*>, 3> kJobIds = {
      {{"SLURM_JOB_ID", "slurm"}, {"PBS_JOBID", "pbs"}, {"LSB_JOBID", "lsf"}}};
  for (const auto& [variable, scheduler] : kJobIds) {
    if (name != variable || value.empty()) continue;
    facts.set_if_unknown("job.scheduler", scheduler, evidence);
    facts.set_if_unknown("job.id", value, evidence);
  }
}

std::span<const std::string_view> variable_prefixes() {
  static constexpr auto kPrefixes = std::to_array<std::string_view>(
      {"OMPI_",      "OPAL_",  "PMIX_",        "PRTE_",       "PMI_",          "MPICH_",
       "MPIR_CVAR_", "HYDRA_", "MV2_",         "MVP_",        "I_MPI_",        "PAMI_",
       "UCX_",       "UCC_",   "HCOLL_",       "FI_",         "PSM2_",         "PSM3_",
       "IBV_",       "RDMAV_", "NCCL_",        "GLOO_",       "NVSHMEM_",      "CUDA_",
       "NVIDIA_",    "ROCR_",  "HIP_VISIBLE_", "CRAY_ACCEL_", "LD_PRELOAD",    "LD_LIBRARY_PATH",
       "SLURM_",     "PBS_",   "LSB_",         "OMP_",        "PETSC_OPTIONS", "GMX_",
       "TPETRA_",    "QUDA_",  "MPI4JAX_",     "JULIA_CUDA_", "JULIA_MPI_",    "PYTORCH_",
       "TORCH_",     "XLA_"});
  return kPrefixes;
}

void note_variable(const std::string& name, const std::string& value, Origin origin, Facts& facts) {
  static const LazyRE2 secret = {"(?i)token|secret|passw|jwt|_key$|credential"};
  const auto starts = [&](std::string_view prefix) { return name.starts_with(prefix); };
  if (std::ranges::none_of(variable_prefixes(), starts) || RE2::PartialMatch(name, *secret)) return;
  if (value.find_first_of("$`") != std::string::npos || facts.all().size() >= kMostFacts) return;
  const Evidence evidence{name + '=' + value, origin};
  facts.set("env." + name, value, evidence);
  note_job_id(name, value, evidence, facts);
}

}  // namespace inquest::state
