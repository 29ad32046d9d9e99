# Only ./fuzz builds this, with Clang.
find_package(nlohmann_json REQUIRED)
add_executable(fuzzer EXCLUDE_FROM_ALL analyzer_targets.cpp collector_targets.cpp fuzzer.cpp)
target_link_libraries(fuzzer PRIVATE inquest_share inquest_recorder_code nlohmann_json::nlohmann_json)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
target_compile_definitions(fuzzer PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")
