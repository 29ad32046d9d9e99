find_package(LibArchive REQUIRED)

add_library(inquest_read_bundle STATIC bundle.cpp log_excerpt.cpp material.cpp)
target_link_libraries(inquest_read_bundle PUBLIC inquest_read_log inquest_read_record LibArchive::LibArchive)
