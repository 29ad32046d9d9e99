#include "analyzer/read/inputs.h"

#include <filesystem>

#include "analyzer/read/input_error.h"
#include "analyzer/read/log/read_log.h"
#include "analyzer/read/record/case_folder.h"
#include "collector/store/record_file.h"

namespace inquest {
namespace {

// A pipe can be read only once, and holds a log.
bool is_case_file(const std::filesystem::path& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return false;
  try {
    return path.extension() == store::kExtension || store::looks_like_database(path);
  } catch (const store::StoreError& error) {
    throw InputError(path, error.what());
  }
}

}  // namespace

Case read_inputs(const std::vector<std::string>& paths, const LinePatterns& wanted) {
  Case job;
  std::vector<std::string> logs;
  for (const std::string& path : paths) {
    if (std::error_code ignored; path != "-" && std::filesystem::is_directory(path, ignored)) {
      for (std::string& log : read_case_folder(path, job)) logs.push_back(std::move(log));
    } else if (path != "-" && is_case_file(path)) {
      read_case_file(path, job);
    } else {
      logs.push_back(path);
    }
  }
  // Logs come last, to join the processes that the records have described.
  for (const std::string& log : logs) read_log_file(log, wanted, job);
  return job;
}

}  // namespace inquest
