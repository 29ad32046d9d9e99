add_library(inquest_case STATIC
  case.cpp
  fact_kinds.cpp
  facts.cpp
  host_list.cpp
  job_fact_kinds.cpp
  launch.cpp
  line_patterns.cpp
  literal_set.cpp
  memory.cpp
  pattern_outline.cpp
  process_fact_kinds.cpp)
target_link_libraries(inquest_case PUBLIC fmt::fmt PkgConfig::RE2)
