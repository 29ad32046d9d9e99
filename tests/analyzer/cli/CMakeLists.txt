# It prints its own trace, for --exe to name.
add_executable(traced traced.c)
target_compile_options(traced PRIVATE -g -O0)
# With its symbols exported, main is printed as main+0x9.
set_target_properties(traced PROPERTIES ENABLE_EXPORTS ON RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

inquest_test(cli_test SOURCES cli_test.cpp)
add_dependencies(cli_test inquest inquest_agent inquest-recorder traced)
