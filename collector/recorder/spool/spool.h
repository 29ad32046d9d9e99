#pragma once

#include <filesystem>

// Writing to the site's spool, INQUEST_SPOOL, with no privilege and among other users.
namespace inquest::spool {

// Whether a case folder lies in one of this user's folders of the spool, by its name alone.
bool holds(const std::filesystem::path& folder);

// The same case folder, or its like under a spare name if another user has taken this user's.
std::filesystem::path place_for(const std::filesystem::path& folder);

// Makes a case folder that its owner and the spool's group can read, and makes room for it. Returns false if
// it was there. Throws std::system_error.
bool make_case_folder(const std::filesystem::path& folder);

}  // namespace inquest::spool
