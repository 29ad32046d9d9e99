#pragma once

#include <string>

#include "analyzer/diagnose/diagnosis.h"

namespace inquest {

// Equal for two jobs that failed in the same way. It starts with the version of its method.
std::string fingerprint_of(const Diagnosis& diagnosis);

}  // namespace inquest
