find_package(nlohmann_json REQUIRED)

add_library(inquest_triage STATIC entry.cpp formats.cpp hardware.cpp queue.cpp)
target_link_libraries(inquest_triage
  PUBLIC inquest_diagnose
  PRIVATE inquest_read inquest_report nlohmann_json::nlohmann_json Threads::Threads)
