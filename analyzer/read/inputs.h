#pragma once

#include <string>
#include <vector>

#include "analyzer/case/case.h"
#include "analyzer/case/line_patterns.h"
#include "analyzer/read/bundle/material.h"

namespace inquest {

// Reads one job from any mix of case folders, case files, bundles and logs; "-" is standard input.
// Throws InputError.
Case read_inputs(const std::vector<std::string>& paths, const LinePatterns& wanted);

// The same inputs, merged but not yet interpreted. Throws InputError.
Material gather_inputs(const std::vector<std::string>& paths, const LinePatterns& wanted);

}  // namespace inquest
