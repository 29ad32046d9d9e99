#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "analyzer/diagnose/catalogue/catalogue.h"
#include "analyzer/triage/hardware.h"

namespace inquest {

// The little that triage keeps of one job, so that a queue of any length fits in memory.
struct Entry {
  std::string path;
  std::string error;  // why it could not be read; if there is one, all that follows is empty
  std::vector<std::string> warnings;
  std::chrono::sys_seconds seen;
  std::string fingerprint;
  const Signature* signature = nullptr;  // of the best finding, if there is one
  Confidence confidence = Confidence::possible;
  std::string title;
  std::string place;  // "exchange (halo.cu:41)"
  std::vector<Hardware> hardware;
  std::string program;             // without its folder
  std::vector<std::string> hosts;  // all that the job names, sorted
};

// Whether a path is a folder of node files.
bool is_case_folder(const std::string& path);

// The files and case folders that make up one job of a queue. Throws InputError.
std::vector<std::string> inputs_of(const std::string& path);

// A job's folder may also hold its program or a core file. Those are taken out of `inputs`. Throws
// InputError.
Case read_what_can_be(std::vector<std::string>& inputs, const LinePatterns& wanted);

// Takes over the files that were read and the whole diagnosis, which are otherwise dropped.
using Keep = std::function<void(std::vector<std::string> inputs, Diagnosis diagnosis)>;

// Diagnoses a case, a bundle, a ticket or a folder of one job's logs. Safe to call from several threads.
Entry read_entry(const std::string& path, const Catalogue& catalogue, const Keep& keep = {});

}  // namespace inquest
