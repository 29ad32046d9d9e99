find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

add_subdirectory(usage)

add_executable(inquest analyze.cpp doctor.cpp main.cpp report.cpp run.cpp score.cpp signature_listing.cpp signatures.cpp triage.cpp)
target_link_libraries(inquest PRIVATE inquest_authoring inquest_doctor inquest_read inquest_read_binaries inquest_read_scheduler inquest_report inquest_run inquest_share inquest_system inquest_triage inquest_usage CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(inquest PRIVATE INQUEST_VERSION="${PROJECT_VERSION}")
add_dependencies(inquest inquest-probe)
