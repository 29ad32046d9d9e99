#pragma once

#include <filesystem>
#include <vector>

namespace inquest {

struct ScoreOptions {
  std::vector<std::filesystem::path> folders;
  bool verbose = false;
};

// Prints how well labelled reports are diagnosed, and returns the exit status. Throws InputError.
int score(const ScoreOptions& options);

}  // namespace inquest
