#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "analyzer/diagnose/diagnosis.h"

namespace inquest {

// docs/json.md describes the keys.
std::string to_json(const Diagnosis& diagnosis);

// The same in pieces: 100,000 ranks take over 100 MB.
void write_json(const Diagnosis& diagnosis, const std::function<void(std::string_view)>& take);

}  // namespace inquest
