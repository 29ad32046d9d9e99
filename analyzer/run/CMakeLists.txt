add_library(inquest_run STATIC excerpt.cpp job.cpp recorders.cpp)
target_link_libraries(inquest_run PUBLIC inquest_case PRIVATE util)
