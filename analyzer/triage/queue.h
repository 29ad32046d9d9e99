#pragma once

#include <functional>
#include <string>
#include <vector>

#include "analyzer/triage/entry.h"

namespace inquest {

// Indices into Queue::entries, oldest first; never empty.
using Members = std::vector<std::size_t>;

// A node or a GPU that keeps appearing among first failures.
struct Suspect {
  Hardware hardware;
  Members jobs;
  std::size_t faults = 0;         // different fingerprints among the jobs
  std::size_t hardware_jobs = 0;  // jobs whose verdict is broken hardware
};

struct Queue {
  std::vector<Entry> entries;     // oldest first
  std::vector<Members> groups;    // one for each fingerprint, largest first
  std::vector<Suspect> suspects;  // worst first
  std::vector<Entry> unreadable;
};

// What the folders hold, by name and without hidden files. A file stands for itself. Throws InputError.
std::vector<std::string> list_entries(const std::vector<std::string>& folders);

// The same with one path for each job: a case folder stands for itself, and an entry that gathers cases for
// those.
std::vector<std::string> list_jobs(const std::vector<std::string>& folders);

// Uses every core. `progress` is told, on the caller's thread, how many are done.
std::vector<Entry> read_entries(const std::vector<std::string>& paths, const Catalogue& catalogue,
                                const std::function<void(std::size_t)>& progress);

Queue sort_entries(std::vector<Entry> entries);

}  // namespace inquest
