#include "analyzer/report/redact/paths.h"

#include <re2/re2.h>

namespace inquest {
namespace {

const std::string kSoftware =
    "(?:open-?mpi|ompi|mpich|mvapich|(?:spectrum|intel|oneapi)[-_]?mpi|[is]?mpi|hpc-?x|hpc_sdk|nvhpc|ucx|ucc|"
    "hcoll|"
    "sharp|pami|pmix?|prrte|hwloc|libevent|libfabric|ofi|psm|xpmem|knem|gdrcopy|nccl|nvshmem|cuda|cudnn|rocm|"
    "nvidia|mellanox|ibm|cray|intel|oneapi|amd|aws|amazon|efa|gcc|gnu|g?libc|llvm|clang|pgi|mkl|openblas|"
    "python|"
    "(?:ana|mini)?conda|miniforge|julia|spack|easybuild|slurm|pbs|lsf|jsm|flux|petsc|kokkos|amrex|hypre|"
    "trilinos|hdf|netcdf|boost|(?:py)?torch|mpi4py|cupy|linux|x86_64|aarch64|ppc64le|gdr|plus|redhat|rhel|"
    "sles|centos|rocky|ubuntu|zen|haswell|broadwell|skylake|cascadelake|icelake|sapphirerapids|power9le|"
    "neoverse)";

bool is_public_folder(std::string_view name) {
  static const RE2 known(
      R"((?i)\.*|~|[a-z]|v?\d+(?:\.\d+)+[\w.-]{0,6}|\d{1,2}|\.?)" + kSoftware + R"((?:[-_.]?(?:)" +
      kSoftware +
      R"(|v?\d+[a-z]?|rc|install|build|src|debug))*(?:-[a-z2-7]{7}|-[a-z2-7]{32})?|)"
      R"(\.?(?:usr|opt|var|etc|tmp|mnt|home|homes|users|u|global|scratch|work|projects?|proj|lustre|gpfs|nfs|sw|)"
      R"(s?bin|lib(?:32|64|exec)?|include|share|src|source|build|install|local|cache|spool|log|envs?|venv|pe|)"
      R"(packages|artifacts|stubs|compat|targets|release|debug|examples|tools|utils?|core|common|modules|compilers|)"
      R"(comm_libs|math_libs|gtl|latest|sysdeps|unix|sysv|multiarch|nptl|csu|stdlib|posix|malloc|misc|string|)"
      R"(elf|bits|c\+\+|libstdc\+\+-v3|opal|orte|prte|mca|btl|pml|mtl|osc|coll|base|runtime|datatype|ob1|vader|)"
      R"(smcuda|openib|tcp|sm|shm|uc[mpst]|mpid|ch[34]|netmod|hydra|pm|c10d?|aten|csrc|distributed|sys|)"
      R"(slurmd|(?:site|dist)-packages))");
  return RE2::FullMatch(name, known);
}

// The length of the start of the path that is the same on every such system.
std::size_t system_part(std::string_view path) {
  static const RE2 whole(R"(/(usr/(local/)?)?(s?bin|lib(32|64|exec)?|include|share|cuda[\d.-]*)(/|$))"
                         R"(|/(proc|sys|etc|dev)(/|$)|/opt/(cray|nvidia|intel|rocm|mellanox|ibm|amazon)\b)");
  static const RE2 shared_memory(R"(/dev/shm/.*/)");
  re2::StringPiece rest(path);
  if (RE2::Consume(&rest, shared_memory)) return std::string_view("/dev/shm/").size();
  return RE2::Consume(&rest, whole) ? path.size() : 0;
}

// What the next folder is named for, going by the folders before it.
Private owner_after(std::string_view before) {
  static const RE2 home(R"((?i)(^/u|/(home\d*|users)|/(homes|u\d|sd)/\w|/autofs/[\w-]*home\w*)/$)");
  static const RE2 project(R"(^(/[\w-]+)?/(projects?|proj|cfs/cdirs|groups?)/$)");
  if (RE2::PartialMatch(before, home)) return Private::user;
  return RE2::PartialMatch(before, project) ? Private::account : Private::folder;
}

bool looks_like_file(std::string_view name, std::string_view before) {
  static const RE2 extension(R"(.+\.([A-Za-z]\w{0,3}|so[.\d]*|sqlite|[oe]\d+)|core(\.\d+)?)");
  return RE2::FullMatch(name, extension) || before.ends_with("bin/") || before == "./";
}

}  // namespace

std::string redact_path(std::string_view path, bool is_file, StandIns& stand_ins) {
  constexpr std::size_t kLongestPrefix = 256;
  constexpr int kNamedForProjects = 2;  // deeper folders are named for their contents
  int replaced = 0;
  std::size_t start = system_part(path);
  std::string result(path.substr(0, start));
  while (start < path.size()) {
    const std::size_t end = std::min(path.find('/', start), path.size());
    const std::string_view before = path.substr(0, start);
    const std::string_view name = path.substr(start, end - start);
    if (before.ends_with("-packages/")) return result += path.substr(start);
    const Private kind = start < kLongestPrefix && name.size() > 1 ? owner_after(before) : Private::folder;
    const bool names_file =
        end == path.size() && kind == Private::folder && (is_file || looks_like_file(name, before));
    if (names_file || is_public_folder(name)) {
      result += name;
    } else {
      result += stand_ins.of(kind, name);
      if (path.starts_with('/') && replaced++ < kNamedForProjects) stand_ins.suspect(kind, name);
    }
    result += path.substr(end, 1);
    start = end + 1;
  }
  return result;
}

}  // namespace inquest
