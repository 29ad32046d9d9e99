inquest_test(run_test SOURCES forwarding_test.cpp LIBRARIES inquest_run)
