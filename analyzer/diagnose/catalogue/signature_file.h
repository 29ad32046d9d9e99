#pragma once

#include <filesystem>
#include <memory>
#include <stdexcept>

#include "analyzer/diagnose/catalogue/signature.h"

namespace inquest {

// Its message starts with the file and the line.
class SignatureError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A file whose TOML has been parsed. That is the slow part of reading it, and any thread may do it.
class SignatureFile {
 public:
  explicit SignatureFile(std::filesystem::path file);

  // Adds the signature's patterns to `lines` and `frames`. Throws SignatureError.
  Signature read(LinePatterns& lines, LinePatterns& frames) const;

 private:
  struct Syntax;

  std::filesystem::path file_;
  std::shared_ptr<Syntax> syntax_;
};

}  // namespace inquest
