#pragma once

#include <string>
#include <vector>

#include "analyzer/diagnose/catalogue/catalogue.h"
#include "analyzer/read/state/binaries.h"
#include "analyzer/report/redact/redactor.h"

namespace inquest {

struct AnalyzeOptions {
  std::vector<std::string> inputs;
  std::string format = "text";
  bool full = false;
  Audience audience = Audience::everyone;  // of Markdown and HTML
  Binaries binaries;
};

// The built-in and the site's signatures. Broken ones are reported on standard error.
Catalogue load_catalogue();

// Prints the diagnosis and returns the exit status. Throws InputError.
int analyze(const AnalyzeOptions& options);

}  // namespace inquest
