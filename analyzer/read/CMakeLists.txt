add_subdirectory(state)
add_subdirectory(log)
add_subdirectory(record)
add_subdirectory(bundle)
add_subdirectory(scheduler)

add_library(inquest_read STATIC inputs.cpp)
target_link_libraries(inquest_read PUBLIC inquest_read_bundle inquest_read_log inquest_read_record)
