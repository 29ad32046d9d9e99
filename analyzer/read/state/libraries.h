#pragma once

#include <string_view>

#include "analyzer/case/facts.h"

namespace inquest {

// Adds what the path of a loaded library shows for sure, such as the MPI's vendor. Known facts stay.
void note_library(std::string_view path, Origin origin, Facts& facts);

}  // namespace inquest
