# Programs and libraries that the agent has to live beside.
set(folder ${PROJECT_BINARY_DIR}/tests/programs)

job_program(serial serial.cpp stand_in_driver)
set_property(TARGET serial PROPERTY BUILD_RPATH $ORIGIN/harm)
job_program(ranks-openmpi ranks.cpp mpi_openmpi stand_in_runtime)
job_program(ranks-mpich ranks.cpp mpi_mpich stand_in_runtime)

# One part of parts.c each. The serial stub must be built on its own to be a plug-in's dependency.
function(part name define)
  add_library(${name} SHARED parts.c)
  target_compile_definitions(${name} PRIVATE ${define})
  target_compile_options(${name} PRIVATE -O0 -g)
  target_link_libraries(${name} PRIVATE ${ARGN} ${CMAKE_DL_LIBS})
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${folder}/harm)
  add_dependencies(job_programs ${name})
endfunction()
part(mpiseq SERIAL_STUB)
part(serial_plugin PLUGIN mpiseq)
part(mpich_plugin PLUGIN mpi_mpich)
part(profiler PROFILER)
part(cuda_hook CUDA_HOOK)

foreach(sanitizer address thread)
  compiled(sanitized-${sanitizer} parts.c
    ${CMAKE_C_COMPILER} -g -fsanitize=${sanitizer} -DSANITIZED ${CMAKE_CURRENT_SOURCE_DIR}/parts.c)
endforeach()
