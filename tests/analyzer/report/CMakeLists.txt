inquest_test(report_test SOURCES bundle_test.cpp redaction_test.cpp LIBRARIES inquest_share)
add_dependencies(report_test inquest)
