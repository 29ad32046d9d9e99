#pragma once

#include <sys/types.h>

#include <string_view>

// What a native stack does not show. A fault in the run-time library that is asked gives an empty answer.
namespace inquest::agent {

// Not signal-safe. The calling thread is the one whose Python stack is shown by default.
void find_python();

struct PythonTrace {
  pid_t tid = 0;
  std::string_view text;  // as faulthandler prints it
};

// Of the calling thread, or else of the default one. Signal-safe, for one caller at a time.
PythonTrace python_trace();

// The mangled type of the calling thread's C++ exception, a line feed, and its message. Signal-safe, for one
// caller at a time.
std::string_view exception_in_flight();

}  // namespace inquest::agent
