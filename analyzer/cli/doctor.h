#pragma once

#include <string>
#include <vector>

#include "analyzer/doctor/survey.h"
#include "analyzer/report/redact/redactor.h"

namespace inquest {

struct DoctorOptions {
  doctor::Plan plan;
  doctor::ProberOptions prober;
  std::vector<std::string> memory;  // the kinds to test; all if empty
  bool no_fixes = false;
  std::string format = "text";
  Audience audience = Audience::everyone;  // of Markdown and HTML
};

// Prints the examination, and returns 0 if nothing failed and else 1. Throws std::runtime_error if it cannot
// test.
int run_doctor(const DoctorOptions& options);

}  // namespace inquest
