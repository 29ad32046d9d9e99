if(NOT TARGET inquest-gui)
  return()
endif()
find_package(Qt6 REQUIRED COMPONENTS Test)
find_package(SQLite3 REQUIRED)

inquest_test(gui_test SOURCES models_test.cpp window_test.cpp LIBRARIES inquest_views Qt6::Test SQLite::SQLite3
  UNDER xvfb-run -a -s "-noreset -screen 0 1440x900x24")
# In bin/, where a program finds the signatures.
set_target_properties(gui_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_dependencies(gui_test inquest-gui inquest inquest_agent inquest-recorder halo deaths-openmpi)
