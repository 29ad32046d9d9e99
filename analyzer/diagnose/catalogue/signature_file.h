#pragma once

#include <filesystem>
#include <stdexcept>

#include "analyzer/diagnose/catalogue/signature.h"

namespace inquest {

// Its message starts with the file and the line.
class SignatureError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Adds the signature's patterns to `lines` and `frames`. Throws SignatureError.
Signature read_signature(const std::filesystem::path& file, LinePatterns& lines, LinePatterns& frames);

}  // namespace inquest
