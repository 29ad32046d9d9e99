# It prints its own trace, for --exe to name.
add_executable(traced traced.c)
target_compile_options(traced PRIVATE -g -O0)
set_target_properties(traced PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

inquest_test(cli_test SOURCES cli_test.cpp)
add_dependencies(cli_test inquest traced)
