#pragma once

#include <string>
#include <vector>

#include "analyzer/diagnose/catalogue/catalogue.h"
#include "analyzer/read/bundle/material.h"
#include "analyzer/read/state/binaries.h"
#include "analyzer/report/redact/redactor.h"

namespace inquest {

struct AnalyzeOptions {
  std::vector<std::string> inputs;
  std::string job;  // a batch job's ID; may be empty
  std::string format = "text";
  bool full = false;
  Audience audience = Audience::everyone;  // of Markdown and HTML
  Binaries binaries;
};

// The built-in and the site's signatures. Broken ones are reported on standard error.
Catalogue load_catalogue();

// What is found of a batch job, if one is named, with the other inputs. Says on standard error what that is.
// Throws InputError.
Material gather_job(const std::string& id, const std::vector<std::string>& inputs,
                    const Catalogue& catalogue);

// Prints the diagnosis and returns the exit status. Throws InputError.
int analyze(const AnalyzeOptions& options);

}  // namespace inquest
