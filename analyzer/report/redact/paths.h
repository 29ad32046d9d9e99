#pragma once

#include <string>
#include <string_view>

#include "analyzer/report/redact/stand_ins.h"

namespace inquest {

// Replaces each folder of a path that is not known to be public: the system's, or named for a common purpose
// or for well-known software and its version. The last part stays if it is a file's name.
std::string redact_path(std::string_view path, bool is_file, StandIns& stand_ins);

}  // namespace inquest
