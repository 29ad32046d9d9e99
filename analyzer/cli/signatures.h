#pragma once

#include <string>
#include <vector>

namespace inquest {

struct SignatureOptions {
  std::vector<std::string> words;  // the command's arguments
  std::string format = "text";
  std::string cause;
  std::string log;
  std::string folder = ".";
  std::size_t limit = 10;
};

// The commands under `inquest signatures`. Each returns the exit status, or throws for a bad argument.
int list_signatures(const SignatureOptions& options);
int show_signatures(const SignatureOptions& options);
int search_signatures(const SignatureOptions& options);
int test_signatures(const SignatureOptions& options);
int new_signature(const SignatureOptions& options);
int list_facts(const SignatureOptions& options);

}  // namespace inquest
