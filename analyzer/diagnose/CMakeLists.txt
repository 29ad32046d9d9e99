pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)

add_subdirectory(authoring)
add_subdirectory(catalogue)
add_subdirectory(facts)

add_library(inquest_diagnose STATIC
  advice.cpp
  census.cpp
  diagnose.cpp
  fingerprint.cpp
  groups.cpp
  matching.cpp
  odd_nodes.cpp
  placeholders.cpp
  related.cpp
  scope.cpp)
target_link_libraries(inquest_diagnose PUBLIC inquest_catalogue inquest_facts PRIVATE PkgConfig::XXHASH)
