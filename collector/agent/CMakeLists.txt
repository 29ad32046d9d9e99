add_library(inquest_agent_code OBJECT
  check/blocks.cpp
  check/check.cpp
  check/gpu_support.cpp
  check/gpu_work.cpp
  check/requests.cpp
  check/stop.cpp
  cuda/core_dump.cpp
  cuda/driver.cpp
  cuda/hooks.cpp
  cuda/ledger.cpp
  cuda/walk.cpp
  death/alternate_stack.cpp
  death/dispositions.cpp
  death/exits.cpp
  death/handler.cpp
  death/languages.cpp
  death/report.cpp
  death/sampling.cpp
  death/snapshot.cpp
  death/watcher.cpp
  mpi/abi.cpp
  mpi/collectives.cpp
  mpi/lifetime.cpp
  mpi/objects.cpp
  mpi/fatal_errors.cpp
  mpi/provider.cpp
  mpi/single_copy.cpp
  mpi/wrappers.cpp
  process/dlsym.cpp
  process/job.cpp
  process/launcher.cpp
  process/process.cpp
  process/recorder_link.cpp
  process/symbols.cpp
  process/system.cpp)

# It must bring no C++ library into the job, and must not enter the loader from a handler: hence the C linker,
# immediate binding and initial-exec TLS.
set(CMAKE_CXX_IMPLICIT_LINK_LIBRARIES "")
target_compile_options(inquest_agent_code PUBLIC
  -O2 -fPIC -fvisibility=hidden -fvisibility-inlines-hidden -fno-exceptions -fno-rtti -fno-threadsafe-statics
  -fasynchronous-unwind-tables -ftls-model=initial-exec -fwrapv -U_GLIBCXX_ASSERTIONS -U_FORTIFY_SOURCE)
target_link_options(inquest_agent_code PUBLIC
  -static-libgcc LINKER:-z,now LINKER:-z,defs LINKER:-z,nodelete LINKER:--exclude-libs,ALL LINKER:--as-needed
  LINKER:--version-script,${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_libraries(inquest_agent_code PUBLIC Threads::Threads ${CMAKE_DL_LIBS})

# Only a job under --check pays for a wrapper around malloc.
add_library(inquest_agent SHARED)
add_library(inquest-check SHARED check/heap.cpp)
foreach(library inquest_agent inquest-check)
  target_link_libraries(${library} PRIVATE inquest_agent_code)
  set_target_properties(${library} PROPERTIES LINKER_LANGUAGE C)
endforeach()
set_target_properties(inquest_agent PROPERTIES OUTPUT_NAME inquest)
add_dependencies(inquest_agent inquest-check)

# --as-needed would drop the agent, or the MPI behind it, so these flags go ahead of MPI's and leave it off.
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/lib/pkgconfig/inquest.pc @ONLY CONTENT [[
libdir=${pcfiledir}/..

Name: Inquest
Description: Records why an MPI or CUDA job died. Link it ahead of MPI
Version: @PROJECT_VERSION@
Libs: -L${libdir} -Wl,-rpath,${libdir} -Wl,--no-as-needed -linquest
]])
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/lib/cmake/Inquest/InquestConfig.cmake @ONLY CONTENT [[
# Link Inquest::agent ahead of MPI.
if(NOT TARGET Inquest::agent)
  get_filename_component(Inquest_LIBRARY "${CMAKE_CURRENT_LIST_DIR}/../../libinquest.so" ABSOLUTE)
  add_library(Inquest::agent SHARED IMPORTED)
  set_target_properties(Inquest::agent PROPERTIES
    IMPORTED_LOCATION "${Inquest_LIBRARY}" INTERFACE_LINK_OPTIONS LINKER:--no-as-needed)
endif()
]])
