#include "analyzer/read/state/libraries.h"

#include <re2/re2.h>

#include <array>

#include "analyzer/read/state/mpi_identity.h"

namespace inquest {
namespace {

void note_mpi(std::string_view path, std::string_view name, const Evidence& evidence, Facts& facts) {
  // Only what one vendor alone has. libmpi.so.12 is both MPICH's and Open MPI 1.10's, and Spectrum MPI has
  // Open MPI's libopen-pal and mca_ modules.
  static const std::array<state::VendorPattern, 4> vendors = {{
      {"spectrum", {R"((^|/)(lib(mpi_ibm|mpiprofilesupport|pami_cudahook)|mca_\w+_(pami|ibm)\.)[^/]*$)"}},
      {"cray", {R"((^|/)libmpi(ch|fort)?_(cray|gnu|intel|nvidia|amd|aocc|pgi|gtl)[._][^/]*$)"}},
      {"openmpi", {R"((^|/)libmpi(_mpifh)?\.so\.[24]0\b[^/]*$)"}},
      {"mpich", {R"(^(/usr)?/lib/\w+-linux-gnu/libmpich)"}},
  }};
  static const LazyRE2 main_library = {
      R"(^libmpi(ch)?(_(ibm|cray|gnu|intel|nvidia|amd|aocc|pgi|abi)(_\d+)?)?\.so)"};
  for (const auto& [vendor, pattern] : vendors) {
    if (RE2::PartialMatch(path, *pattern)) state::hint_mpi(vendor, "", evidence, facts);
  }
  state::hint_mpi_by_name(path.substr(0, path.size() - name.size()), evidence, facts);
  if (path.starts_with('/') && RE2::PartialMatch(name, *main_library)) {
    facts.set_if_unknown("mpi.library", evidence.text, evidence);
  }
  if (name.starts_with("libmpi_gtl_")) facts.set_if_unknown("mpi.gpu_built", true, evidence);
}

}  // namespace

void note_library(std::string_view path, Origin origin, Facts& facts) {
  static const LazyRE2 gpu_library = {R"(^lib(cuda|cudart|nccl|cublas|cufft|cusparse)\.so)"};
  static const LazyRE2 driver = {R"(^libcuda\.so\.(\d{3}\.\d+(?:\.\d+)?)$)"};
  static const LazyRE2 nccl = {R"(^libnccl\.so\.(\d+\.\d+\.\d+)$)"};
  static const LazyRE2 ucx = {R"((?i)\bucx[-/]v?(1\.\d+\.\d+)\b)"};

  const std::string_view name = path.substr(path.rfind('/') + 1);
  const Evidence evidence{std::string(path), origin};
  const auto note_version = [&](std::string_view fact, std::string_view text, const RE2& pattern) {
    std::string version;
    if (RE2::PartialMatch(text, pattern, &version)) facts.set_if_unknown(fact, version, evidence);
  };
  if (name.starts_with("libmpi") || name.starts_with("libopen-") || name.starts_with("libpami") ||
      name.starts_with("mca_")) {
    note_mpi(path, name, evidence, facts);
  } else if (name.starts_with("libuc")) {
    note_version("ucx.version", path, *ucx);
    if (name.starts_with("libuct_cuda")) facts.set_if_unknown("ucx.gpu_built", true, evidence);
  } else if (RE2::PartialMatch(name, *gpu_library)) {
    facts.set_if_unknown("job.uses_gpu", true, evidence);
    note_version("gpu.library_version", name, *driver);
    note_version("nccl.version", name, *nccl);
  }
}

}  // namespace inquest
