#pragma once

#include <filesystem>

#include "gui/models/table_model.h"

namespace inquest::gui {

// What a draft would do if it were in the catalogue.
struct Trial {
  std::string id;        // empty if the draft does not load, or has an ID that is taken
  QStringList problems;  // each starts with its line
  Table matches;         // a row's key is an index into `paths`
  std::vector<std::string> paths;
  std::size_t tried = 0;
};

// Runs the draft's own examples, and diagnoses each of the cases with it. `own` is the ID that the draft was
// last saved under, which does not count as taken.
Trial try_signature(const std::string& text, const std::string& own,
                    std::vector<std::filesystem::path> folders, std::vector<std::string> cases,
                    Errand& errand);

}  // namespace inquest::gui
