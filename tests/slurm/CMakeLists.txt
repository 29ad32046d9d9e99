set(folder ${PROJECT_BINARY_DIR}/tests/programs)
foreach(mpi openmpi mpich)
  job_program(batch-${mpi} batch.cpp mpi_${mpi})
endforeach()
add_library(track_orphans MODULE track_orphans.c)
set_target_properties(track_orphans PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${folder})

find_package(nlohmann_json REQUIRED)
# The jobs that run into a time limit start first, and their tests come last.
inquest_test(slurm_test
  SOURCES ../jobs/job.cpp site.cpp doctor_test.cpp launch_test.cpp spool_test.cpp find_job_test.cpp endings_test.cpp
  LIBRARIES inquest_case nlohmann_json::nlohmann_json
  UNDER ${CMAKE_CURRENT_SOURCE_DIR}/cluster $<TARGET_FILE:track_orphans>)
add_dependencies(slurm_test batch-openmpi batch-mpich track_orphans)
set_tests_properties(slurm_test PROPERTIES SKIP_RETURN_CODE 77 COST 100)
