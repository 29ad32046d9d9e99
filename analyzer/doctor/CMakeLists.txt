find_package(nlohmann_json REQUIRED)

add_library(inquest_doctor STATIC
  answers.cpp
  checks.cpp
  child.cpp
  examination.cpp
  formats.cpp
  json.cpp
  mpi_library.cpp
  probe_case.cpp
  prober.cpp
  readings.cpp
  sheet.cpp
  survey.cpp
  trials.cpp)
target_link_libraries(inquest_doctor PUBLIC inquest_share PRIVATE inquest_run nlohmann_json::nlohmann_json)
