#pragma once

#include <chrono>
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
};

// Diagnoses a case, a bundle, a ticket or a folder of one job's logs. Safe to call from several threads.
Entry read_entry(const std::string& path, const Catalogue& catalogue);

}  // namespace inquest
