find_package(CLI11 REQUIRED)

add_executable(inquest analyze.cpp main.cpp signatures.cpp)
target_link_libraries(inquest PRIVATE inquest_read inquest_report CLI11::CLI11)
target_compile_definitions(inquest PRIVATE INQUEST_VERSION="${PROJECT_VERSION}")
