#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "analyzer/case/case.h"

namespace inquest {

// The excerpt of the job's output that `inquest run` leaves in a case folder.
inline constexpr const char* kOutputLog = "output.log";

// Reads the node files of a folder, and returns its logs for the caller to read. A damaged file beside good
// ones is a warning. Throws InputError.
std::vector<std::string> read_case_folder(const std::filesystem::path& folder, Case& into);

// Reads one node's or one merged file. Throws InputError.
void read_case_file(const std::string& path, Case& into);

}  // namespace inquest
