# Only ./dev bench builds these.
set(folder ${PROJECT_BINARY_DIR}/tests/programs)
set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${folder})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${folder})
add_custom_target(bench)
add_dependencies(bench inquest inquest_agent inquest-recorder)

function(bench_program name source)
  add_executable(${name} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(${name} PRIVATE ${ARGN} Threads::Threads)
  add_dependencies(bench ${name})
endfunction()

function(bench_command name)
  add_custom_command(OUTPUT ${folder}/${name} ${ARGN} -o ${folder}/${name})
  add_custom_target(${name}-bench DEPENDS ${folder}/${name})
  add_dependencies(bench ${name}-bench)
endfunction()

bench_program(call_overhead call_overhead.cpp mpi_openmpi)
set_source_files_properties(halo_exchange.cu PROPERTIES LANGUAGE CXX)
bench_program(halo_exchange halo_exchange.cu mpi_openmpi)
bench_program(empty_rank empty_rank.c mpi_openmpi)
bench_command(call_overhead-fortran DEPENDS call_overhead.F90 COMMAND mpif90.openmpi -O2 ${here}/call_overhead.F90)

add_library(ballast OBJECT EXCLUDE_FROM_ALL ballast.cpp)
add_library(crash_code OBJECT EXCLUDE_FROM_ALL crash.cpp)
target_compile_options(ballast PRIVATE -g)
target_compile_options(crash_code PRIVATE -g)
target_link_libraries(crash_code PUBLIC mpi_openmpi stand_in_runtime)
bench_program(crash "" crash_code ballast)
set_target_properties(crash PROPERTIES ENABLE_EXPORTS ON)

# The same with 500 MB of DWARF, half of it on either side of the code that faults.
string(REPEAT "${CMAKE_CURRENT_BINARY_DIR}/copy.o;" 94 half)
add_custom_command(OUTPUT ${folder}/crash-large DEPENDS crash COMMAND_EXPAND_LISTS
  COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_OBJECTS:ballast> copy.o
  COMMAND ${CMAKE_CXX_COMPILER} -rdynamic "${half}" $<TARGET_OBJECTS:crash_code> "${half}"
    $<TARGET_FILE:stand_in_runtime> $<TARGET_FILE:stand_in_driver> -Wl,-rpath,$<TARGET_FILE_DIR:stand_in_driver>
    $<TARGET_PROPERTY:mpi_openmpi,INTERFACE_LINK_LIBRARIES> -o ${folder}/crash-large)
add_custom_target(crash-large-bench DEPENDS ${folder}/crash-large)

add_library(rival-eu-stack MODULE EXCLUDE_FROM_ALL rival_handler.cpp)
add_dependencies(bench rival-eu-stack)
set(rival DEPENDS rival_handler.cpp COMMAND ${CMAKE_CXX_COMPILER} -O2 -shared -fPIC ${here}/rival_handler.cpp)
set(conda ${PROJECT_BINARY_DIR}/rivals)
bench_command(librival-backward.so ${rival} -DRIVAL_BACKWARD -ldw)
bench_command(librival-cpptrace.so ${rival} -DRIVAL_CPPTRACE -I${conda}/include -L${conda}/lib -lcpptrace
  -Wl,-rpath,${conda}/lib)

find_program(NVCC nvcc PATHS /usr/local/cuda/bin)
if(NVCC)
  bench_command(gpu_overhead DEPENDS gpu_overhead.cu COMMAND ${NVCC} -O2 -g -arch=all-major ${here}/gpu_overhead.cu -ldl)
  bench_command(halo_exchange-gpu DEPENDS halo_exchange.cu COMMAND_EXPAND_LISTS
    COMMAND ${NVCC} -O2 -DOMPI_SKIP_MPICXX ${here}/halo_exchange.cu
      "-I$<JOIN:$<TARGET_PROPERTY:mpi_openmpi,INTERFACE_INCLUDE_DIRECTORIES>,$<SEMICOLON>-I>"
      $<TARGET_PROPERTY:mpi_openmpi,INTERFACE_LINK_LIBRARIES>)
  add_custom_target(gpu_overhead)
  add_dependencies(gpu_overhead gpu_overhead-bench halo_exchange-gpu-bench)
endif()
