find_package(GTest REQUIRED)

# A test program, run by CTest whole or in SHARDS parts. SOURCE_DIR and BUILD_DIR name the two trees.
# UNDER is a command that runs the whole program.
function(inquest_test name)
  cmake_parse_arguments(PARSE_ARGV 1 TEST "" "SHARDS" "SOURCES;LIBRARIES;UNDER")
  add_executable(${name} ${TEST_SOURCES})
  target_link_libraries(${name} PRIVATE ${TEST_LIBRARIES} GTest::gmock GTest::gtest_main)
  target_compile_definitions(${name} PRIVATE
    SOURCE_DIR="${PROJECT_SOURCE_DIR}" BUILD_DIR="${PROJECT_BINARY_DIR}")
  # Optimising test code costs more time than it saves.
  target_compile_options(${name} PRIVATE -O0)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  if(NOT TEST_SHARDS)
    add_test(NAME ${name} COMMAND ${TEST_UNDER} $<TARGET_FILE:${name}> --gtest_brief=1)
    return()
  endif()
  foreach(shard RANGE 1 ${TEST_SHARDS})
    math(EXPR index "${shard} - 1")
    add_test(NAME ${name}_${shard} COMMAND ${name} --gtest_brief=1)
    set_tests_properties(${name}_${shard} PROPERTIES
      ENVIRONMENT "GTEST_TOTAL_SHARDS=${TEST_SHARDS};GTEST_SHARD_INDEX=${index}")
  endforeach()
endfunction()

add_test(NAME demo COMMAND ${PROJECT_SOURCE_DIR}/examples/demo)
set_tests_properties(demo PROPERTIES
  PASS_REGULAR_EXPRESSION "crashed: a GPU buffer was passed to.*confirmed.*halo.cu:[0-9]+ +MPI_I")

# Each folder of tests brings its own CMakeLists.txt.
file(GLOB_RECURSE suites CONFIGURE_DEPENDS */CMakeLists.txt)
list(FILTER suites EXCLUDE REGEX "/jobs/.+/")
list(REMOVE_ITEM suites ${CMAKE_CURRENT_LIST_FILE})
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
