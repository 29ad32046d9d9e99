#include "analyzer/read/state/gpu_support.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <array>

#include "analyzer/case/fact_kinds.h"
#include "analyzer/read/state/mpi_identity.h"

namespace inquest {

void note_gpu_support(GpuSupport support, Origin origin, const Facts& mpi, Facts& into) {
  const Fact* known = mpi.find("mpi.gpu_built");
  if (!support.built && known) support.built = std::get<bool>(known->value);
  if (support.built == false) support.enabled = false;
  if (!support.built && !support.enabled) return;

  std::vector<std::string> parts;
  if (mpi.find("mpi.version")) parts.push_back(state::text_of(mpi, "mpi.version"));
  if (support.built) parts.emplace_back(*support.built ? "built with CUDA" : "built without CUDA");
  if (support.built != false && !support.setting.empty()) {
    parts.push_back((support.built && support.enabled == false ? "but " : "") + support.setting);
  }
  const std::string vendor = state::text_of(mpi, "mpi.vendor");
  const Evidence evidence{
      fmt::to_string(fmt::join(parts, ", ")), origin,
      vendor.empty() ? "MPI" : std::string(find_fact_kind("mpi.vendor")->label_of(vendor))};
  if (support.built) into.set("mpi.gpu_built", *support.built, evidence);
  if (support.enabled) into.set("mpi.gpu_enabled", *support.enabled, evidence);
}

void note_gpu_switches(const Facts& mpi, Facts& environment) {
  // Of one MPI's switches, the later wins.
  constexpr std::array<std::pair<std::string_view, std::string_view>, 8> kSwitches = {{
      {"openmpi", "OMPI_MCA_mpi_cuda_support"},
      {"openmpi", "OMPI_MCA_opal_cuda_support"},
      {"openmpi", "OMPI_MCA_accelerator"},
      {"mpich", "MPIR_CVAR_ENABLE_GPU"},
      {"mvapich", "MV2_USE_CUDA"},
      {"mvapich", "MVP_ENABLE_GPU"},
      {"cray", "MPICH_GPU_SUPPORT_ENABLED"},
      {"intel", "I_MPI_OFFLOAD"},
  }};
  const std::string vendor = state::text_of(mpi, "mpi.vendor");
  for (const auto& [owner, name] : kSwitches) {
    const Fact* variable = environment.find(fmt::format("env.{}", name));
    if (!variable || (!vendor.empty() && vendor != owner)) continue;
    const std::string value = to_string(variable->value);
    std::optional<bool> enabled = as_flag(value);
    if (name.ends_with("accelerator") && excludes_cuda(value)) enabled = false;
    if (!enabled) continue;
    note_gpu_support({.enabled = enabled, .setting = fmt::format("{}={}", name, value)},
                     variable->evidence.origin, mpi, environment);
  }
}

std::optional<bool> as_flag(const std::string& value) {
  static const RE2 flag(R"((?i)([1-9]|t|true|y|yes|on|enabled?)|0|f|false|n|no|off|disabled?)");
  std::string on;
  return RE2::FullMatch(value, flag, &on) ? std::optional(!on.empty()) : std::nullopt;
}

bool excludes_cuda(const std::string& components) {
  return !components.empty() && components.starts_with('^') == (components.find("cuda") != std::string::npos);
}

}  // namespace inquest
