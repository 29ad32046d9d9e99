#pragma once

#include <string>
#include <vector>

#include "analyzer/report/report.h"

// What a maintainer asks of a bug report, as plain text for each format to escape and lay out.
namespace inquest {

struct Particular {
  std::string label;
  std::string text;
};

// Versions, the build, the launch and the system, a line each. What an issue template wants is listed even if
// it is not known.
std::vector<Particular> setup_of(const Report& report);

// Longer texts for a fixed-width font, the most telling first: calls, settings, libraries, probes, output.
std::vector<Particular> listings_of(const Report& report);

// Whether a fact is one of the launcher's own variables, which would bury what the user has set.
bool is_bookkeeping(const std::string& fact);

}  // namespace inquest
