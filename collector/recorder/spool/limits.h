#pragma once

#include <filesystem>
#include <string>

namespace inquest::spool {

// Removes this user's cases that are older than INQUEST_SPOOL_DAYS, and those that do not fit in
// INQUEST_SPOOL_MB beside newer ones. `current` is the case folder that is being written, which stays; its
// files go by the same rules, except for `kept`. What cannot be removed is left.
void enforce_limits(const std::filesystem::path& current, const std::filesystem::path& kept = {});

// A line for each of those variables that cannot be read.
std::string complaints_about_limits();

}  // namespace inquest::spool
