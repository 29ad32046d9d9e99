add_library(inquest_run STATIC excerpt.cpp forwarding.cpp job.cpp node_files.cpp recorders.cpp)
target_link_libraries(inquest_run PUBLIC inquest_case PRIVATE inquest_system util)
