#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "analyzer/diagnose/catalogue/catalogue.h"

namespace inquest {

struct Share {
  int count = 0;
  int total = 0;

  void add(bool counts) {
    count += counts ? 1 : 0;
    ++total;
  }
};

// How well the diagnoses of some reports agree with their labels.
struct Score {
  Share right;       // of the reports
  Share sure;        // of the reports: the first finding is likely or confirmed
  Share sure_right;  // of those
  Share frames;      // of the listed functions
  Share fixes;       // of the reports that list a fix
  std::vector<std::string> misses;
};

// A report is a folder with log.txt and case.json; each of `folders` is one or holds some. Throws InputError
// for a bad label or a folder without reports.
Score score_reports(const std::vector<std::filesystem::path>& folders, const Catalogue& catalogue);

}  // namespace inquest
