find_package(nlohmann_json REQUIRED)

add_library(inquest_report STATIC json.cpp phrases.cpp terminal.cpp text.cpp)
target_link_libraries(inquest_report PUBLIC inquest_diagnose PRIVATE nlohmann_json::nlohmann_json)

file(READ page.css style)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page.css)
file(CONFIGURE OUTPUT page_style.h CONTENT [[inline constexpr const char* kPageStyle = R"css(@style@)css";
]] @ONLY)

find_package(LibArchive REQUIRED)
add_library(inquest_share STATIC
  figures.cpp
  html.cpp
  listings.cpp
  markdown.cpp
  redact/paths.cpp
  redact/redact.cpp
  redact/redactor.cpp
  redact/stand_ins.cpp
  reply.cpp
  report.cpp
  setup.cpp
  shapes.cpp
  thinning.cpp
  zip.cpp)
target_include_directories(inquest_share SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(inquest_share PUBLIC inquest_report inquest_read inquest_read_binaries
  PRIVATE LibArchive::LibArchive)
target_compile_definitions(inquest_share PRIVATE INQUEST_VERSION="${PROJECT_VERSION}")
