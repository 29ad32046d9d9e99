find_package(Iconv REQUIRED)
pkg_check_modules(LOG_LIBRARIES REQUIRED IMPORTED_TARGET GLOBAL libarchive libxxhash)

add_library(inquest_read_log STATIC
  damage/labels.cpp
  damage/markup.cpp
  damage/quoting.cpp
  damage/splices.cpp
  damage/unwrapper.cpp
  dialects/amrex.cpp
  dialects/asan.cpp
  dialects/backtrace.cpp
  dialects/compute_sanitizer.cpp
  dialects/cray.cpp
  dialects/cuda.cpp
  dialects/dialects.cpp
  dialects/endings.cpp
  dialects/frame_formats.cpp
  dialects/gdb.cpp
  dialects/gfortran.cpp
  dialects/glog.cpp
  dialects/greetings.cpp
  dialects/hydra.cpp
  dialects/intel_fortran.cpp
  dialects/intel_mpi.cpp
  dialects/julia.cpp
  dialects/kernel.cpp
  dialects/libfabric.cpp
  dialects/lsf.cpp
  dialects/mpich.cpp
  dialects/mvapich.cpp
  dialects/name_lists.cpp
  dialects/nccl.cpp
  dialects/openmpi.cpp
  dialects/pbs.cpp
  dialects/petsc.cpp
  dialects/python.cpp
  dialects/pytorch.cpp
  dialects/shell.cpp
  dialects/slurm.cpp
  dialects/spectrum.cpp
  dialects/torchrun.cpp
  dialects/ucx.cpp
  dialects/valgrind.cpp
  help_blocks.cpp
  identities.cpp
  line.cpp
  log_file.cpp
  log_reader.cpp
  messages.cpp
  prose.cpp
  read_ahead.cpp
  read_log.cpp
  reports.cpp
  roster.cpp
  runs.cpp
  sieve.cpp
  skimmer.cpp
  stacks.cpp)
target_link_libraries(inquest_read_log
  PUBLIC inquest_case inquest_read_state inquest_symbols
  PRIVATE Iconv::Iconv PkgConfig::LOG_LIBRARIES Threads::Threads)
