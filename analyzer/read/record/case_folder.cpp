#include "analyzer/read/record/case_folder.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <thread>
#include <utility>

#include "analyzer/case/work_ahead.h"
#include "analyzer/read/input_error.h"
#include "analyzer/read/record/read_record.h"
#include "analyzer/read/record/touched_memory.h"
#include "collector/store/record_file.h"

namespace inquest {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

// The job may be over while its recorder still waits for a probe; it then replaces the file. The file's own
// time tells its age, since the node's clock may be off.
store::Record load(const std::string& path) {
  constexpr auto kProbeTime = 6s;
  const auto deadline = std::chrono::steady_clock::now() + kProbeTime;
  try {
    for (;; std::this_thread::sleep_for(50ms)) {
      store::Record record = store::read_record(path);
      const store::Node& node = record.nodes.front();
      if (node.complete != 0 || node.reason == "snapshot") return record;
      std::error_code ignored;
      const auto written = fs::last_write_time(path, ignored);
      const auto now = fs::file_time_type::clock::now();
      // A time far ahead is another clock's, and waiting would not bring it nearer.
      const bool recent = written > now - kProbeTime && written < now + kProbeTime;
      if (!recent || std::chrono::steady_clock::now() > deadline) return record;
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

// Memory maps are two thirds of a record.
store::Record load_lean(const std::string& path) {
  constexpr store::Integer kLargeJob = 4096;
  store::Record record = load(path);
  // A failed copy is about a peer's memory too.
  if (!record.failed_copies.empty()) return record;
  TouchedMemory(record).drop_other_mappings(record, [](const store::Process& row) {
    return row.ranks.value_or(0) > kLargeJob && row.fate == "alive";
  });
  return record;
}

// A batch job may send several launches to one folder. Mixing them would show ranks twice.
std::vector<std::string> of_latest_launch(const std::vector<std::string>& files,
                                          std::vector<InputError>& damaged,
                                          std::vector<std::string>& warnings) {
  std::vector<std::pair<std::string, store::Node>> nodes;
  std::map<std::string, store::Node> latest;
  for (const std::string& file : files) {
    try {
      const store::Node& node = nodes.emplace_back(file, store::read_first_node(file)).second;
      if (node.started >= latest[node.host].started) latest[node.host] = node;
    } catch (const store::StoreError& error) {
      damaged.emplace_back(file, error.what());
    }
  }
  std::vector<std::string> chosen;
  for (const auto& [path, node] : nodes) {
    if (node.job == latest[node.host].job) {
      chosen.push_back(path);
    } else {
      warnings.push_back(
          fmt::format("{} is from an earlier launch, and was left out: analyze it by itself", path));
    }
  }
  return chosen;
}

}  // namespace

std::vector<std::string> read_case_folder(
    const fs::path& folder, std::vector<std::string>& warnings,
    const std::function<void(const std::string&, store::Record)>& take) {
  std::vector<std::string> logs;
  std::vector<std::string> records;
  for (const fs::path& file : files_of(folder)) {
    if (file.extension() == ".log") logs.push_back(file);
    if (file.extension() == store::kExtension) records.push_back(file);
  }
  if (records.empty() && logs.empty())
    throw InputError(folder, "this is no case folder: it has no .sqlite or .log file");

  std::vector<InputError> damaged;
  records = of_latest_launch(records, damaged, warnings);
  bool any_good = false;
  work_ahead(
      records.size(), [&](std::size_t index) { return load_lean(records[index]); },
      [&](std::size_t index, std::future<store::Record>& record) {
        try {
          take(records[index], record.get());
          any_good = true;
        } catch (const InputError& error) {
          damaged.push_back(error);
        }
      });
  if (!any_good && !damaged.empty()) throw damaged.front();
  for (const InputError& error : damaged) warnings.emplace_back(error.what());
  return logs;
}

std::vector<std::string> read_case_folder(const fs::path& folder, Case& into) {
  return read_case_folder(folder, into.warnings, [&](const std::string& path, const store::Record& record) {
    add_record(record, path, into);
  });
}

void read_case_file(const std::string& path, Case& into) {
  add_record(load(path), path, into);
}

}  // namespace inquest
