#pragma once

#include <string>
#include <vector>

#include "analyzer/diagnose/catalogue/catalogue.h"

namespace inquest {

struct AnalyzeOptions {
  std::vector<std::string> inputs;
  std::string format = "text";
  bool full = false;
};

// The built-in and the site's signatures. Broken ones are reported on standard error.
Catalogue load_catalogue();

// Prints the diagnosis and returns the exit status. Throws InputError.
int analyze(const AnalyzeOptions& options);

}  // namespace inquest
