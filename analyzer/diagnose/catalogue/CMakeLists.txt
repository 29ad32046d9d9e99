find_package(tomlplusplus REQUIRED)

add_library(inquest_catalogue STATIC catalogue.cpp description.cpp fact_test.cpp search.cpp signature.cpp signature_file.cpp
  template_text.cpp)
target_link_libraries(inquest_catalogue PUBLIC inquest_case PRIVATE tomlplusplus::tomlplusplus Threads::Threads)

# Programs find the catalogue relative to themselves, in the build tree as in an installed one.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/inquest)
file(RELATIVE_PATH signatures ${PROJECT_BINARY_DIR}/share/inquest ${PROJECT_SOURCE_DIR}/signatures)
file(CREATE_LINK ${signatures} ${PROJECT_BINARY_DIR}/share/inquest/signatures SYMBOLIC)
