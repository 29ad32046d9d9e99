#pragma once

#include <string>
#include <vector>

#include "analyzer/diagnose/catalogue/catalogue.h"

namespace inquest {

struct TestResult {
  int passed = 0;                     // examples
  std::vector<std::string> failures;  // each starts with the signature's file and a line
};

// Runs a signature's examples through the readers and the matcher, and checks that it is documented.
TestResult test_signature(const Signature& signature, const Catalogue& catalogue);

}  // namespace inquest
