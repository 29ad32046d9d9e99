#pragma once

#include <string>

#include "analyzer/diagnose/diagnosis.h"

namespace inquest {

// docs/json.md describes the keys.
std::string to_json(const Diagnosis& diagnosis);

}  // namespace inquest
