#pragma once

#include <string>
#include <vector>

#include "analyzer/case/line_patterns.h"

namespace inquest {

// A log's text, whole up to 4 MiB. Of a longer one: its start, its end and, unless it is a pipe, the passages
// that a diagnosis would rest on. Throws InputError.
std::string excerpt_of_log(const std::string& path, const LinePatterns& wanted,
                           std::vector<std::string>& warnings);

}  // namespace inquest
