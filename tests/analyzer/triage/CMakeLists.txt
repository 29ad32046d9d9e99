inquest_test(triage_test SOURCES triage_test.cpp LIBRARIES inquest_triage inquest_read)
add_dependencies(triage_test inquest)
