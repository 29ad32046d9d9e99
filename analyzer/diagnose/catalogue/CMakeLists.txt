find_package(tomlplusplus REQUIRED)

add_library(inquest_syntax STATIC syntax.cpp)
target_link_libraries(inquest_syntax PRIVATE tomlplusplus::tomlplusplus PkgConfig::XXHASH)

add_library(inquest_catalogue STATIC catalogue.cpp description.cpp fact_test.cpp search.cpp signature.cpp signature_file.cpp
  template_text.cpp)
target_link_libraries(inquest_catalogue PUBLIC inquest_case inquest_syntax PRIVATE Threads::Threads)

# Programs find the catalogue relative to themselves, in the build tree as in an installed one.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/inquest)
file(RELATIVE_PATH signatures ${PROJECT_BINARY_DIR}/share/inquest ${PROJECT_SOURCE_DIR}/signatures)
file(CREATE_LINK ${signatures} ${PROJECT_BINARY_DIR}/share/inquest/signatures SYMBOLIC)

# Parsing would take half the time of a small diagnosis.
add_executable(preparse preparse.cpp)
target_link_libraries(preparse PRIVATE inquest_syntax)
set_target_properties(preparse PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
file(GLOB files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/signatures/*/*.toml)
set(parsed ${PROJECT_BINARY_DIR}/share/inquest/signatures.parsed)
add_custom_command(OUTPUT ${parsed} DEPENDS preparse ${files} COMMAND preparse ${parsed} ${files})
add_custom_target(parsed_signatures DEPENDS ${parsed})
install(FILES ${parsed} DESTINATION share/inquest COMPONENT core)
