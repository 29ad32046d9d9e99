inquest_test(stacks_test
  SOURCES stacks_test.cpp ${PROJECT_SOURCE_DIR}/collector/agent/cuda/walk.cpp
  LIBRARIES inquest_symbols ${CMAKE_DL_LIBS})
target_compile_options(stacks_test PRIVATE -g)
target_link_options(stacks_test PRIVATE LINKER:--compress-debug-sections=zlib)
