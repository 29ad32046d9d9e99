#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "analyzer/case/case.h"
#include "collector/store/rows.h"

namespace inquest {

// The excerpt of the job's output that `inquest run` leaves in a case folder.
inline constexpr const char* kOutputLog = "output.log";

// Reads the node files of a folder, and returns its logs for the caller to read. A damaged file beside good
// ones is a warning. Throws InputError.
std::vector<std::string> read_case_folder(const std::filesystem::path& folder, Case& into);

// The same, but hands each node's record to `take`, one at a time.
std::vector<std::string> read_case_folder(const std::filesystem::path& folder,
                                          std::vector<std::string>& warnings,
                                          const std::function<void(const std::string&, store::Record)>& take);

// The case folders of one job have different nodes. Those of several would mix into a verdict that fits none.
// Looks only at the paths that are folders. Throws InputError.
void check_one_job(const std::vector<std::string>& paths);

// Reads one node's or one merged file. Throws InputError.
void read_case_file(const std::string& path, Case& into);

}  // namespace inquest
