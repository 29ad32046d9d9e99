#pragma once

#include <filesystem>

#include "analyzer/cli/usage/usage.h"

namespace inquest {

// Writes a page for the program and one for each of its commands. A page's description and any further
// sections come from `prose`/<page>.roff, if there is one.
void write_man_pages(const Usage& program, const std::filesystem::path& prose,
                     const std::filesystem::path& output);

}  // namespace inquest
