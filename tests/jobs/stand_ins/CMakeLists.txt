# Stand-ins for what a machine without a GPU or a vendor's MPI lacks.
set(folder ${PROJECT_BINARY_DIR}/tests/stand_ins)

add_library(stand_in_driver SHARED devices.cpp driver.cpp)
target_include_directories(stand_in_driver PUBLIC include)
target_compile_definitions(stand_in_driver PRIVATE SAMPLE_DUMP="${CMAKE_CURRENT_SOURCE_DIR}/kernel-fault.gpucore")
target_link_options(stand_in_driver PRIVATE LINKER:-Bsymbolic)
set_target_properties(stand_in_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${folder})

# The real runtime has no debug information either.
add_library(stand_in_runtime STATIC runtime.cpp)
target_compile_options(stand_in_runtime PRIVATE -O0)
target_link_libraries(stand_in_runtime PUBLIC stand_in_driver ${CMAKE_DL_LIBS})

add_library(stand_in_refusing_driver SHARED refusing_driver.cpp)
target_link_options(stand_in_refusing_driver PRIVATE LINKER:-Bsymbolic)
set_target_properties(stand_in_refusing_driver PROPERTIES
  OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${folder}/refusing)

add_library(staging_mpi MODULE staging_mpi.cpp)
set_target_properties(staging_mpi PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${folder})
add_dependencies(job_programs stand_in_refusing_driver staging_mpi)

function(vendor_mpi vendor file version)
  add_library(stand_in_${vendor} MODULE vendor_mpi.cpp)
  target_compile_definitions(stand_in_${vendor} PRIVATE VENDOR_${vendor} VERSION="${version}")
  target_compile_options(stand_in_${vendor} PRIVATE -O0)
  set_target_properties(stand_in_${vendor} PROPERTIES
    PREFIX "" SUFFIX "" OUTPUT_NAME ${file} LIBRARY_OUTPUT_DIRECTORY ${folder}/${vendor}/lib)
  add_dependencies(job_programs stand_in_${vendor})
endfunction()

vendor_mpi(mvapich libmpi.so.12 "MVAPICH2 Version : 2.3.2")
vendor_mpi(spectrum libmpi_ibm.so.3 "Open MPI v10.3.1.2, package: IBM Spectrum MPI, ident: 10.3.1.2")
vendor_mpi(smcuda mca_btl_smcuda.so "Open MPI v4.1.2, package: Open MPI, ident: 4.1.2")
vendor_mpi(openmpi_cuda libmpi_cuda.so "Open MPI v4.1.6, package: Open MPI, ident: 4.1.6")
vendor_mpi(mpich_cuda libmpi_cuda.so "MPICH Version: 4.0.2")
file(COPY ompi_info DESTINATION ${folder}/openmpi_cuda/bin)
file(COPY mpichversion DESTINATION ${folder}/mpich_cuda/bin)
