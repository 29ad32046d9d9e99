#pragma once

#include <functional>
#include <string_view>
#include <utility>
#include <vector>

#include "analyzer/read/log/match.h"
#include "analyzer/read/log/reports.h"

namespace inquest::logs {

// What a dialect makes of a line.
enum class Claim {
  none,   // other dialects may read it
  line,   // it is this dialect's
  block,  // and the next few lines are shown to it, whatever they contain
};

// The reader of what one program or library prints. It may correct the writer of a line.
struct Dialect {
  // It is shown the lines that contain one of these, in any case.
  std::vector<std::string_view> triggers;
  // Patterns for how its lines start, so that none is taken for the rest of a wrapped line. Those under
  // `splices` are distinct enough to be cut out of the middle of a line too.
  std::string_view openers;
  std::string_view splices;
  std::function<Claim(Line&, Reports&)> read;
  std::function<void(Reports&)> finish;
  bool reads_labelled = false;  // it is also shown each line that has a pid
  bool reads_help = false;      // and each text between dashed lines, as one line
};

// Formats whose heading one dialect reads and whose frames another does.
inline constexpr std::string_view kNumberedFrames = "numbered";
inline constexpr std::string_view kPlainFrames = "plain";
inline constexpr std::string_view kPythonFrames = "python";

Dialect amrex_dialect();
Dialect asan_dialect();
Dialect backtrace_dialect();
Dialect compute_sanitizer_dialect();
Dialect cray_dialect();
Dialect cuda_dialect();
Dialect gdb_dialect();
Dialect gfortran_dialect();
Dialect glog_dialect();
Dialect greetings_dialect();
Dialect hydra_dialect();
Dialect intel_fortran_dialect();
Dialect intel_mpi_dialect();
Dialect julia_dialect();
Dialect kernel_dialect();
Dialect libfabric_dialect();
Dialect lsf_dialect();
Dialect mpich_dialect();
Dialect mvapich_dialect();
Dialect name_lists_dialect();
Dialect nccl_dialect();
Dialect openmpi_dialect();
Dialect pbs_dialect();
Dialect petsc_dialect();
Dialect python_dialect();
Dialect pytorch_dialect();
Dialect shell_dialect();
Dialect slurm_dialect();
Dialect spectrum_dialect();
Dialect torchrun_dialect();
Dialect ucx_dialect();
Dialect valgrind_dialect();

}  // namespace inquest::logs
