inquest_test(log_test
  SOURCES dialects_test.cpp input_test.cpp ticket_test.cpp
  LIBRARIES inquest_read_log inquest_report PkgConfig::LOG_LIBRARIES)
