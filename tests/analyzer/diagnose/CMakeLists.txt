inquest_test(diagnose_test SOURCES launch_test.cpp matching_test.cpp LIBRARIES inquest_report)
