add_library(inquest_read_state STATIC
  doctor.cpp
  environment.cpp
  gpu_support.cpp
  launch_lines.cpp
  ldd.cpp
  libraries.cpp
  modules.cpp
  mpi_identity.cpp
  mpi_versions.cpp
  nvidia_driver.cpp
  nvidia_smi_query.cpp
  nvidia_smi_table.cpp
  ompi_info.cpp
  read_state.cpp
  sacct.cpp
  shell_text.cpp
  ucx_info.cpp
  variables.cpp)
target_link_libraries(inquest_read_state PUBLIC inquest_case)

add_library(inquest_read_binaries STATIC binaries.cpp machine_code.cpp)
target_link_libraries(inquest_read_binaries PUBLIC inquest_case PRIVATE inquest_symbols)
