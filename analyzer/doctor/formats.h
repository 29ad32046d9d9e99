#pragma once

#include <string>

#include "analyzer/doctor/sheet.h"

namespace inquest::doctor {

// In each, what came from the job stays text.
std::string to_text(const Sheet& sheet);
std::string to_markdown(const Sheet& sheet);
std::string to_html(const Sheet& sheet);

}  // namespace inquest::doctor
