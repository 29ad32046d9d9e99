#pragma once

#include <string>

#include "analyzer/report/report.h"

namespace inquest {

// One page that has no script and loads nothing.
std::string to_html(const Report& report);

}  // namespace inquest
