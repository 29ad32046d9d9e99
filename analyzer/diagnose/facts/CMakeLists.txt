add_library(inquest_facts STATIC
  buffers.cpp
  cuda.cpp
  derive.cpp
  endings.cpp
  growth.cpp
  layers.cpp
  places.cpp
  waits.cpp
  wording.cpp)
target_link_libraries(inquest_facts PUBLIC inquest_case)
