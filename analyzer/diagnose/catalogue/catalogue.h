#pragma once

#include <filesystem>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "analyzer/diagnose/catalogue/signature.h"

namespace inquest {

// The signatures' words. The first search fills it, because most diagnoses need none.
struct WordIndex {
  struct Use {
    std::size_t signature;
    double count;  // weighted by where the word stands
  };

  std::once_flag filled;
  std::unordered_map<std::string, std::vector<Use>> uses;
  std::vector<double> lengths;  // by signature
};

struct Catalogue {
  // Reads every .toml file under the folders, each of which may also be one file. A later folder's signature
  // replaces an earlier one's.
  static Catalogue load(const std::vector<std::filesystem::path>& folders);

  // The folder that came with this program, then those of INQUEST_SIGNATURES.
  static std::vector<std::filesystem::path> default_folders();

  // By ID or alias; null if there is none.
  [[nodiscard]] const Signature* find(std::string_view id) const;

  // Its own fixes, then those that it takes from other signatures.
  [[nodiscard]] std::vector<const Signature::Fix*> fixes_of(const Signature& signature) const;

  std::vector<Signature> signatures;  // by ID
  LinePatterns line_patterns;
  LinePatterns frame_patterns;
  std::unique_ptr<WordIndex> words = std::make_unique<WordIndex>();
  std::vector<std::string> problems;  // each names a file or folder that was left out, and why
};

}  // namespace inquest
