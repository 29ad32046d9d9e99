find_package(nlohmann_json REQUIRED)

add_library(inquest_report STATIC json.cpp phrases.cpp terminal.cpp text.cpp)
target_link_libraries(inquest_report PUBLIC inquest_diagnose PRIVATE nlohmann_json::nlohmann_json)
