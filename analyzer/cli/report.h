#pragma once

#include <string>
#include <vector>

#include "analyzer/report/redact/redactor.h"

namespace inquest {

struct ReportOptions {
  std::vector<std::string> inputs;
  std::string job;
  std::string output = "inquest-report.zip";
  Audience audience = Audience::everyone;
  bool force = false;
  bool list_all = false;
};

// Tells the sender, on standard error, what was replaced: a few values of each kind, or all. Never a secret.
void show_replacements(const std::vector<Replacement>& replacements, bool all);

// Writes the bundle and returns the exit status. Throws if an input or the output fails.
int report(const ReportOptions& options);

}  // namespace inquest
