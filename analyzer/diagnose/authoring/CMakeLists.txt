find_package(nlohmann_json REQUIRED)
find_package(tomlplusplus REQUIRED)

add_library(inquest_authoring STATIC draft.cpp examples.cpp score.cpp)
target_link_libraries(inquest_authoring PUBLIC inquest_diagnose inquest_read PRIVATE nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus)
