#include "analyzer/read/record/case_folder.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <thread>
#include <utility>

#include "analyzer/read/input_error.h"
#include "analyzer/read/record/read_record.h"
#include "collector/store/record_file.h"

namespace inquest {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

// The job may be over while its recorder still waits for a probe; it then replaces the file.
store::Record load(const std::string& path) {
  constexpr auto kProbeTime = 6s;
  const auto deadline = std::chrono::steady_clock::now() + kProbeTime;
  try {
    for (;; std::this_thread::sleep_for(50ms)) {
      store::Record record = store::read_record(path);
      const store::Node& node = record.nodes.front();
      const auto age =
          std::chrono::system_clock::now().time_since_epoch() - std::chrono::nanoseconds(node.recorded);
      const bool settled = node.complete != 0 || node.reason == "snapshot" || age > kProbeTime;
      if (settled || std::chrono::steady_clock::now() > deadline) return record;
    }
  } catch (const store::StoreError& error) {
    throw InputError(path, error.what());
  }
}

std::vector<fs::path> files_of(const fs::path& folder) {
  std::vector<fs::path> files;
  try {
    for (const auto& entry : fs::directory_iterator(folder)) {
      if (!entry.path().filename().string().starts_with('.') && entry.is_regular_file())
        files.push_back(entry.path());
    }
  } catch (const fs::filesystem_error& error) {
    throw InputError(folder, error.code().message());
  }
  std::ranges::sort(files);
  return files;
}

}  // namespace

std::vector<std::string> read_case_folder(const fs::path& folder, Case& into) {
  std::vector<std::string> logs;
  std::vector<std::pair<std::string, store::Record>> records;
  std::vector<InputError> damaged;
  for (const fs::path& file : files_of(folder)) {
    if (file.extension() == ".log") logs.push_back(file);
    try {
      if (file.extension() == store::kExtension) records.emplace_back(file, load(file));
    } catch (const InputError& error) {
      damaged.push_back(error);
    }
  }
  if (records.empty() && !damaged.empty()) throw damaged.front();
  if (records.empty() && logs.empty())
    throw InputError(folder, "this is no case folder: it has no .sqlite or .log file");
  for (const InputError& error : damaged) into.warnings.emplace_back(error.what());

  // A batch job may send several launches to one folder. Mixing them would show ranks twice.
  std::map<std::string, store::Node> latest;
  for (const auto& [path, record] : records) {
    const store::Node& node = record.nodes.front();
    if (node.started >= latest[node.host].started) latest[node.host] = node;
  }
  for (auto& [path, record] : records) {
    const store::Node& node = record.nodes.front();
    if (node.job == latest[node.host].job) {
      add_record(std::exchange(record, {}), path, into);
    } else {
      into.warnings.push_back(
          fmt::format("{} is from an earlier launch, and was left out: analyze it by itself", path));
    }
  }
  return logs;
}

void read_case_file(const std::string& path, Case& into) {
  add_record(load(path), path, into);
}

}  // namespace inquest
