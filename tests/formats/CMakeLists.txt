inquest_test(formats_test SOURCES formats_test.cpp properties_test.cpp LIBRARIES inquest_share inquest_authoring)
add_test(NAME past_limits COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/past_limits $<TARGET_FILE:inquest>)
