pkg_check_modules(UNWIND REQUIRED IMPORTED_TARGET libunwind-generic)

add_executable(inquest-recorder
  client.cpp
  failure.cpp
  hang_watch.cpp
  inquiry.cpp
  listener.cpp
  look_out.cpp
  main.cpp
  node_file.cpp
  node_row.cpp
  probes/command.cpp
  probes/node_state.cpp
  probes/probes.cpp
  recorder.cpp
  rows/checks.cpp
  rows/cuda.cpp
  rows/describe.cpp
  rows/environment.cpp
  rows/mpi.cpp
  snapshot.cpp
  spool/limits.cpp
  spool/spool.cpp
  stacks/modules.cpp
  stacks/stack_table.cpp
  stacks/unwinder.cpp
  system.cpp)
# libunwind's own library replaces the unwinder of C++ exceptions unless libgcc_s comes first.
target_link_libraries(inquest-recorder PRIVATE inquest_store inquest_gpu_dump gcc_s PkgConfig::UNWIND Threads::Threads)
# Sizes in a flight record may be nonsense.
target_compile_options(inquest-recorder PRIVATE -fwrapv)
