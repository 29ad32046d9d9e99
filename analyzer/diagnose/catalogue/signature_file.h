#pragma once

#include <exception>
#include <filesystem>
#include <optional>
#include <stdexcept>

#include "analyzer/diagnose/catalogue/signature.h"
#include "analyzer/diagnose/catalogue/syntax.h"

namespace inquest {

// Its message starts with the file and the line.
class SignatureError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A file whose TOML has been parsed. That is the slow part of reading it, and any thread may do it.
class SignatureFile {
 public:
  // It refers to `known`.
  SignatureFile(std::filesystem::path file, const syntax::Preparsed& known);

  // Adds the signature's patterns to `lines` and `frames`. Throws SignatureError.
  Signature read(LinePatterns& lines, LinePatterns& frames) const;

 private:
  std::filesystem::path file_;
  // One of these three.
  std::optional<syntax::Value> known_;
  std::string parsed_;
  std::exception_ptr error_;
};

}  // namespace inquest
