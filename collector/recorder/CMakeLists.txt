# The analyzer runs the scheduler's commands under a deadline too.
add_library(inquest_system STATIC probes/command.cpp system.cpp)
target_link_libraries(inquest_system PUBLIC inquest_store fmt::fmt)

add_library(inquest_recorder_code OBJECT
  client.cpp
  failure.cpp
  flag.cpp
  hang_watch.cpp
  inquiry.cpp
  listener.cpp
  look_out.cpp
  node_file.cpp
  node_row.cpp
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
  stacks/call_frames.cpp
  stacks/modules.cpp
  stacks/stack_table.cpp
  stacks/unwinder.cpp)
target_link_libraries(inquest_recorder_code PUBLIC inquest_system inquest_gpu_dump Threads::Threads)
# Sizes in a flight record may be nonsense.
target_compile_options(inquest_recorder_code PRIVATE -fwrapv)

add_executable(inquest-recorder main.cpp)
target_link_libraries(inquest-recorder PRIVATE inquest_recorder_code)
