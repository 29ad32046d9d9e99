#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "analyzer/read/bundle/material.h"

namespace inquest {

// Every file of a bundle is in this folder, which is a case folder once it is unpacked.
inline constexpr std::string_view kBundleFolder = "inquest-report/";
inline constexpr const char* kBundleWarnings = "warnings.txt";

// Whether a regular file starts as a bundle does.
bool is_bundle(const std::string& path);

// Reads into memory, up to the limit, and writes nothing. Throws InputError.
Material read_bundle(const std::string& path, std::int64_t most_bytes = 1 << 30);

}  // namespace inquest
