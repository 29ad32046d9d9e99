# The launcher starts it by its path on every node, so it is installed in bin/ beside inquest, which looks for it
# there. It loads MPI and libcuda at run time, and is built with the headers of neither.
add_executable(inquest-probe buffer.cpp gpu.cpp main.cpp mpi.cpp node.cpp pattern.cpp say.cpp transfers.cpp)
target_link_libraries(inquest-probe PRIVATE fmt::fmt rt ${CMAKE_DL_LIBS})
# Its own lines and functions would mean nothing in a diagnosis, which then names just the program.
target_link_options(inquest-probe PRIVATE -s)
