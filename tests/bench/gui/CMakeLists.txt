if(NOT TARGET inquest-gui)
  return()
endif()

add_executable(desk_stalls EXCLUDE_FROM_ALL desk_stalls.cpp)
target_link_libraries(desk_stalls PRIVATE inquest_views)
