inquest_test(state_test SOURCES state_test.cpp LIBRARIES inquest_read_state)
