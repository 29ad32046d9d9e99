#include "analyzer/triage/queue.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <future>
#include <map>
#include <set>

#include "analyzer/read/bundle/material.h"
#include "analyzer/read/input_error.h"
#include "analyzer/read/record/case_folder.h"
#include "collector/store/record_file.h"
#include "collector/symbols/places.h"

namespace inquest {
namespace {

namespace fs = std::filesystem;

bool is_folder(const std::string& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

// A login node or a batch step may allow few of the cores that it has.
std::size_t usable_cores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return std::max(1U, std::thread::hardware_concurrency());
}

// In a long queue every node appears by chance, so one must stand out from the typical one.
std::size_t fewest_jobs(const std::map<Hardware, Members>& appearances) {
  constexpr std::size_t kFactor = 3;
  constexpr std::size_t kFewestToCompare = 10;
  std::vector<std::size_t> counts;
  for (const auto& [hardware, jobs] : appearances) {
    if (hardware.gpu.empty()) counts.push_back(jobs.size());
  }
  std::ranges::sort(counts);
  return kFactor * (counts.size() < kFewestToCompare ? 1 : counts[counts.size() / 2]);
}

std::vector<Suspect> suspects_among(const std::vector<Entry>& entries) {
  std::map<Hardware, Members> appearances;
  for (std::size_t index = 0; index < entries.size(); ++index) {
    for (const Hardware& hardware : entries[index].hardware) appearances[hardware].push_back(index);
  }
  const std::size_t fewest = fewest_jobs(appearances);
  std::vector<Suspect> suspects;
  for (const auto& [hardware, jobs] : appearances) {
    std::set<std::string_view> faults;
    std::size_t hardware_jobs = 0;
    for (const std::size_t index : jobs) {
      const Entry& entry = entries[index];
      faults.insert(entry.fingerprint);
      if (entry.signature && entry.signature->cause == "gpu-hardware") ++hardware_jobs;
    }
    if (jobs.size() >= fewest || hardware_jobs > 1)
      suspects.push_back({hardware, jobs, faults.size(), hardware_jobs});
  }
  std::ranges::stable_sort(suspects, std::greater(), [](const Suspect& suspect) {
    return std::tuple(suspect.hardware_jobs, suspect.faults, suspect.jobs.size());
  });
  return suspects;
}

// A queue may hold case files too, but those are not named for their nodes.
bool are_of_one_case(const std::vector<std::string>& entries) {
  const auto record = std::ranges::find_if(
      entries, [](const std::string& entry) { return entry.ends_with(store::kExtension); });
  if (record == entries.end() || std::ranges::any_of(entries, is_folder)) return false;
  if (std::ranges::count(entries, kOutputLog, file_name) +
          std::ranges::count(entries, kMergedRecord, file_name) >
      0)
    return true;
  try {
    return file_name(*record).starts_with(store::read_first_node(*record).host + '.');
  } catch (const store::StoreError&) {
    return false;
  }
}

// An entry is one job, unless it gathers cases, as a user's folder in a spool does.
std::set<std::string> jobs_in(const std::string& entry) {
  try {
    const std::vector<std::string> inner =
        is_folder(entry) ? list_entries({entry}) : std::vector<std::string>();
    const auto cases = std::ranges::count_if(inner, is_case_folder);
    if (cases > 1 || (cases == 1 && inner.size() == 1)) return {inner.begin(), inner.end()};
  } catch (const std::runtime_error&) {
    return {entry};  // reading it will say why it cannot be
  }
  return {entry};
}

}  // namespace

std::vector<std::string> list_entries(const std::vector<std::string>& folders) {
  std::set<std::string> paths;
  for (const std::string& folder : folders) {
    try {
      if (fs::is_regular_file(folder)) {
        paths.insert(folder);
        continue;
      }
      for (const auto& entry : fs::directory_iterator(folder)) {
        if (!entry.path().filename().string().starts_with('.')) paths.insert(entry.path());
      }
    } catch (const fs::filesystem_error& error) {
      throw InputError(folder, error.code().message());
    }
  }
  return {paths.begin(), paths.end()};
}

std::vector<std::string> list_jobs(const std::vector<std::string>& folders) {
  std::set<std::string> jobs;
  for (const std::string& folder : folders) {
    const std::vector<std::string> entries = list_entries({folder});
    if (are_of_one_case(entries) && fs::is_directory(folder)) {
      jobs.insert(folder);
      continue;
    }
    for (const std::string& entry : entries) jobs.merge(jobs_in(entry));
  }
  return {jobs.begin(), jobs.end()};
}

std::vector<Entry> read_entries(const std::vector<std::string>& paths, const Catalogue& catalogue,
                                const std::function<void(std::size_t)>& progress) {
  std::vector<Entry> entries(paths.size());
  std::atomic<std::size_t> next = 0;
  std::atomic<std::size_t> done = 0;
  const auto work = [&] {
    for (std::size_t index = next++; index < paths.size(); index = next++, ++done)
      entries[index] = read_entry(paths[index], catalogue);
  };
  // Where no thread can be had, the work is deferred to this one.
  std::vector<std::future<void>> workers(std::min(usable_cores(), paths.size()));
  for (auto& worker : workers) worker = std::async(std::launch::async | std::launch::deferred, work);
  for (auto& worker : workers) {
    while (worker.wait_for(std::chrono::milliseconds(100)) == std::future_status::timeout) progress(done);
    worker.get();
  }
  return entries;
}

Queue sort_entries(std::vector<Entry> entries) {
  Queue queue;
  for (Entry& entry : entries)
    (entry.error.empty() ? queue.entries : queue.unreadable).push_back(std::move(entry));
  std::ranges::stable_sort(queue.entries, {}, &Entry::seen);

  std::map<std::string_view, Members> groups;
  for (std::size_t index = 0; index < queue.entries.size(); ++index)
    groups[queue.entries[index].fingerprint].push_back(index);
  for (auto& [fingerprint, members] : groups) queue.groups.push_back(std::move(members));
  std::ranges::stable_sort(queue.groups, std::greater(), &Members::size);
  queue.suspects = suspects_among(queue.entries);
  return queue;
}

}  // namespace inquest
