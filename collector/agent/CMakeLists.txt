add_library(inquest_agent SHARED
  cuda/driver.cpp
  cuda/hooks.cpp
  cuda/ledger.cpp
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
  process/process.cpp
  process/recorder_link.cpp
  process/symbols.cpp
  process/system.cpp)

# It must bring no C++ library into the job, and must not enter the loader from a handler: hence the C linker,
# immediate binding and initial-exec TLS.
set_target_properties(inquest_agent PROPERTIES
  OUTPUT_NAME inquest
  LINKER_LANGUAGE C
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_CXX_IMPLICIT_LINK_LIBRARIES "")
target_compile_options(inquest_agent PRIVATE
  -O2 -fno-exceptions -fno-rtti -fno-threadsafe-statics -fasynchronous-unwind-tables -ftls-model=initial-exec
  -fwrapv -U_GLIBCXX_ASSERTIONS -U_FORTIFY_SOURCE)
target_link_options(inquest_agent PRIVATE
  -static-libgcc LINKER:-z,now LINKER:-z,defs LINKER:-z,nodelete LINKER:--exclude-libs,ALL LINKER:--as-needed
  LINKER:--version-script,${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_libraries(inquest_agent PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
