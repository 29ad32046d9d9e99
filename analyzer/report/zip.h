#pragma once

#include <string>

#include "analyzer/report/report.h"

namespace inquest {

// The bytes of a bundle: the report in each format, the merged record and the logs. The record is written
// anew, so nothing lingers in its free pages.
std::string to_zip(const Report& report);

}  // namespace inquest
