#include "collector/recorder/rows/environment.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <string>

namespace inquest::recorder {

bool is_secret(std::string_view name) {
  // The last two are keys to a job's share of the fabric.
  constexpr std::array kMarks = {"TOKEN", "SECRET", "PASSW",  "PASSPHRASE", "CRED",         "JWT",
                                 "AUTH",  "_KEY",   "APIKEY", "COOKIE",     "PRECONDITION", "VNIS"};
  std::string upper(name);
  for (char& letter : upper)
    letter = letter == '-' ? '_' : static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  return std::ranges::any_of(kMarks, [&](const char* mark) { return upper.find(mark) != std::string::npos; });
}

bool is_recorded(std::string_view name) {
  constexpr std::array kPrefixes = {
      "OMPI_",    "OPAL_",      "PRTE_MCA", "PMIX_MCA",     "PMIX_RANK",
      "PMI_RANK", "PMI_SIZE",   "MPI_",     "MPICH_",       "MPIR_",
      "MV2_",     "MVP_",       "I_MPI_",   "HYDRA_",       "PAMI_",
      "SMPI_",    "JSM_",       "UCX_",     "UCC_",         "FI_",
      "PSM",      "HCOLL_",     "NCCL_",    "NVSHMEM_",     "CUDA_",
      "NVIDIA_",  "CRAY_ACCEL", "ROCR_",    "HIP_",         "LD_",
      "OMP_",     "SLURM_",     "PBS_JOB",  "LSB_JOB",      "PALS_",
      "FLUX_JOB", "FLUX_TASK",  "PETSC_",   "KOKKOS_",      "GMX_",
      "QUDA_",    "TPETRA_",    "MPI4JAX_", "PYTORCH_CUDA", "TORCHELASTIC_RUN_ID"};
  constexpr std::array<std::string_view, 7> kNames = {
      "LOADEDMODULES",    "RANK",          "LOCAL_RANK",     "WORLD_SIZE",
      "INQUEST_NODELIST", "PMIX_HOSTNAME", "SLURMD_NODENAME"};
  // These repeat a command line or a whole environment, whatever is in it.
  constexpr std::array<std::string_view, 5> kCopies = {
      "OMPI_ARGV", "OMPI_MCA_mca_base_env_list", "SLURM_EXPORT_ENV", "OMPI_MCA_mca_base_env_list_internal",
      "SLURM_SUBMIT_LINE"};
  const bool relevant =
      std::ranges::count(kNames, name) > 0 ||
      std::ranges::any_of(kPrefixes, [&](const char* prefix) { return name.starts_with(prefix); });
  return relevant && !is_secret(name) && std::ranges::count(kCopies, name) == 0;
}

std::vector<std::string> without_secrets(std::vector<std::string> command) {
  constexpr std::string_view kHidden = "SECRET";
  bool is_value = false;
  for (std::size_t index = 1; index < command.size(); ++index) {
    std::string& word = command[index];
    const std::size_t equals = word.find('=');
    const bool named = is_secret(std::string_view(word).substr(0, equals));
    if (is_value && !word.starts_with('-')) {
      word = kHidden;
      is_value = false;
    } else if (named && equals != std::string::npos) {
      word.replace(equals + 1, std::string::npos, kHidden);
      is_value = false;
    } else {
      is_value = named && (word.starts_with('-') || command[index - 1].ends_with("env"));
    }
  }
  return command;
}

}  // namespace inquest::recorder
