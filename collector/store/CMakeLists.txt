find_package(SQLite3 REQUIRED)

file(READ schema.sql schema)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS schema.sql)
file(CONFIGURE OUTPUT schema_text.h CONTENT [[inline constexpr const char* kSchema = R"sql(@schema@)sql";
]] @ONLY)

add_library(inquest_store STATIC merger.cpp record_file.cpp)
target_include_directories(inquest_store SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(inquest_store PRIVATE SQLite::SQLite3 fmt::fmt)
