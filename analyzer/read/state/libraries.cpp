#include "analyzer/read/state/libraries.h"

#include <re2/re2.h>

#include <array>

namespace inquest {
namespace {

struct Vendor {
  const char* name;
  LazyRE2 library;  // the file name of a library that only this vendor has
  LazyRE2 folder;   // an install folder, with the version if it names one
};

// Those that are built from another MPI come before it: they keep its file and folder names.
const std::array<Vendor, 6> kVendors = {{
    {"spectrum",
     {R"(^lib(mpi_ibm|mpiprofilesupport|pami_cudahook)|^mca_\w+_(pami|ibm)\.)"},
     {R"((?i)spectrum[-_]?mpi(?:[-_/](\d+\.\d+(?:\.\d+)*))?|/smpi/)"}},
    {"cray",
     {R"(^libmpi(ch|fort)?_(cray|gnu|intel|nvidia|amd|aocc|pgi|gtl)[._])"},
     {R"((?:cray/pe/mpich|cray-mpich)(?:[-/](\d+\.\d+(?:\.\d+)*))?)"}},
    {"intel",
     {"^libimpi"},
     {R"((?:/(?:oneapi|intel)/mpi|/impi|intel-(?:oneapi-)?mpi)\b(?:[-/](20\d\d(?:\.\d+)+))?)"}},
    {"mvapich", {"^libmvapich"}, {R"((?i)mvapich2?(?:[-/](?:gdr|plus|x))?(?:[-_/](\d+\.\d+(?:\.\d+)*))?)"}},
    // Spectrum MPI has libopen-pal and the mca_ modules too, but calls its libmpi otherwise.
    {"openmpi", {R"(^libmpi\.so\.[24]0\b)"}, {R"((?i)(?:open-?mpi|\bompi)(?:[-_/]v?(\d+\.\d+\.\d+))?)"}},
    {"mpich", {"^$"}, {R"((?i)\bmpich(?:[-_/](\d+\.\d+(?:\.\d+)*))?)"}},
}};

void note_mpi(std::string_view folder, std::string_view name, const Evidence& evidence, Facts& facts) {
  for (const Vendor& vendor : kVendors) {
    std::string version;
    const bool in_folder = RE2::PartialMatch(folder, *vendor.folder, &version);
    if (!in_folder && !RE2::PartialMatch(name, *vendor.library)) continue;
    facts.set_if_unknown("mpi.vendor", vendor.name, evidence);
    // A job that mixes two MPIs must not get the name of one and the version of the other.
    if (!version.empty() && to_string(facts.find("mpi.vendor")->value) == vendor.name) {
      facts.set_if_unknown("mpi.version", version, evidence);
    }
    return;
  }
}

}  // namespace

void note_library(std::string_view path, Origin origin, Facts& facts) {
  static const RE2 part_of_mpi(R"(^(lib(mpi|mvapich|impi|open-pal|open-rte|pami)|mca_))");
  static const RE2 main_mpi(R"(^libmpi(ch)?(_(ibm|cray|gnu|intel|nvidia|amd|aocc|pgi|abi)(_\d+)?)?\.so)");
  static const RE2 gpu_library(R"(^lib(cuda|cudart|nccl|cublas|cufft|cusparse)\.so)");
  static const RE2 driver(R"(^libcuda\.so\.(\d{3}\.\d+(?:\.\d+)?)$)");
  static const RE2 nccl(R"(^libnccl\.so\.(\d+\.\d+\.\d+)$)");
  static const RE2 ucx(R"((?i)\bucx[-/]v?(1\.\d+\.\d+)\b.*/libuc[pstm][._][^/]*$)");

  const std::string_view name = path.substr(path.rfind('/') + 1);
  const Evidence evidence{std::string(path), origin};
  if (RE2::PartialMatch(name, part_of_mpi)) {
    note_mpi(path.substr(0, path.size() - name.size()), name, evidence, facts);
    if (path.starts_with('/') && RE2::PartialMatch(name, main_mpi)) {
      facts.set_if_unknown("mpi.library", evidence.text, evidence);
    }
    if (name.starts_with("libmpi_gtl_cuda")) facts.set_if_unknown("mpi.gpu_built", true, evidence);
  }
  if (RE2::PartialMatch(name, gpu_library)) facts.set_if_unknown("job.uses_gpu", true, evidence);
  if (name.starts_with("libuct_cuda")) facts.set_if_unknown("ucx.gpu_built", true, evidence);
  std::string version;
  if (RE2::PartialMatch(name, driver, &version))
    facts.set_if_unknown("gpu.library_version", version, evidence);
  if (RE2::PartialMatch(name, nccl, &version)) facts.set_if_unknown("nccl.version", version, evidence);
  if (RE2::PartialMatch(path, ucx, &version)) facts.set_if_unknown("ucx.version", version, evidence);
}

}  // namespace inquest
