add_library(inquest_facts STATIC
  buffers.cpp
  checks.cpp
  cuda.cpp
  derive.cpp
  endings.cpp
  first_failure.cpp
  growth.cpp
  kernel_fault.cpp
  layers.cpp
  places.cpp
  waits.cpp
  wording.cpp)
target_link_libraries(inquest_facts PUBLIC inquest_case)
