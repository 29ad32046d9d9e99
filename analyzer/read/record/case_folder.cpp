#include "analyzer/read/record/case_folder.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <map>
#include <set>
#include <thread>
#include <utility>

#include "analyzer/case/work_ahead.h"
#include "analyzer/read/input_error.h"
#include "analyzer/read/record/read_record.h"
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

// A batch job may send several launches to one folder. Mixing them would show ranks twice.
std::vector<std::string> of_latest_launch(const std::vector<std::string>& files,
                                          std::vector<InputError>& damaged,
                                          std::vector<std::string>& warnings) {
  std::vector<std::pair<std::string, store::Node>> nodes;
  std::map<std::string, store::Node> latest;
  work_ahead(
      files.size(), [&](std::size_t index) { return store::read_first_node(files[index]); },
      [&](std::size_t index, std::future<store::Node>& first) {
        try {
          const store::Node& node = nodes.emplace_back(files[index], first.get()).second;
          if (node.started >= latest[node.host].started) latest[node.host] = node;
        } catch (const store::StoreError& error) {
          damaged.emplace_back(files[index], error.what());
        }
      });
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

// `prepare` gets each record on some other thread, with its place among those that can be read, as far as
// that is known by then. `take` gets the results in order.
template <typename Prepare, typename Take>
std::vector<std::string> read_folder(const fs::path& folder, std::vector<std::string>& warnings,
                                     Prepare prepare, Take take) {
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
  std::atomic<std::size_t> skipped = 0;
  work_ahead(
      records.size(), [&](std::size_t index) { return prepare(load(records[index]), index - skipped); },
      [&](std::size_t index, auto& prepared) {
        try {
          take(records[index], prepared.get());
        } catch (const InputError& error) {
          damaged.push_back(error);
          ++skipped;
        }
      });
  if (skipped == records.size() && !damaged.empty()) throw damaged.front();
  for (const InputError& error : damaged) warnings.emplace_back(error.what());
  return logs;
}

}  // namespace

std::vector<std::string> read_case_folder(
    const fs::path& folder, std::vector<std::string>& warnings,
    const std::function<void(const std::string&, store::Record)>& take) {
  return read_folder(folder, warnings, [](store::Record record, std::size_t) { return record; }, take);
}

std::vector<std::string> read_case_folder(const fs::path& folder, Case& into) {
  std::set<std::string> hosts;
  for (const Node& node : into.nodes) hosts.insert(node.host);
  const auto prepare = [first = into.sources.size()](const store::Record& record, std::size_t place) {
    const auto source = static_cast<std::uint32_t>(first + place);
    return std::pair(source, case_of(record, {source}));
  };
  return read_folder(folder, into.warnings, prepare,
                     [&](const std::string& path, std::pair<std::uint32_t, Case> prepared) {
                       auto& [source, part] = prepared;
                       // Not so for a host's second file, or just after a damaged one.
                       bool fits = source == into.sources.size();
                       for (const Node& node : part.nodes) fits &= hosts.insert(node.host).second;
                       if (!fits) return read_case_file(path, into);
                       into.add_source(path);
                       join(std::move(part), into);
                     });
}

void check_one_job(const std::vector<std::string>& paths) {
  std::map<fs::path, std::string> folders;  // by the name of a node's file
  for (const std::string& path : paths) {
    if (std::error_code ignored; paths.size() == 1 || !fs::is_directory(path, ignored)) continue;
    for (const fs::path& file : files_of(path)) {
      const auto [first, is_new] = folders.try_emplace(file.filename(), path);
      if (std::error_code ignored;
          is_new || file.extension() != store::kExtension || fs::equivalent(first->second, path, ignored))
        continue;
      throw InputError(path, "this is another job than " + first->second + "; inquest triage takes several");
    }
  }
}

void read_case_file(const std::string& path, Case& into) {
  add_record(load(path), path, into);
}

}  // namespace inquest
