#pragma once

#include <sys/stat.h>

#include <filesystem>
#include <string>
#include <vector>

// A spool holds a folder for each user, named by number, and that holds the user's cases.
namespace inquest::spool {

// Anyone may take any name in a spool, so a user has spare ones. The first is the one that the agent expects.
inline std::vector<std::filesystem::path> names_for(const std::filesystem::path& spool, uid_t user) {
  constexpr int kSpares = 8;
  std::vector names = {spool / std::to_string(user)};
  for (int spare = 1; spare <= kSpares; ++spare)
    names.emplace_back(names[0].string() + '.' + std::to_string(spare));
  return names;
}

// A link to such a folder is none.
inline bool is_folder_of(const std::filesystem::path& path, uid_t user) {
  struct stat status{};
  return lstat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == user;
}

// As far as the folder can be read.
inline std::vector<std::filesystem::path> entries_of(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> entries;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error))
    entries.push_back(entry->path());
  return entries;
}

// The cases in all of a user's folders.
inline std::vector<std::filesystem::path> cases_of(const std::filesystem::path& spool, uid_t user) {
  std::vector<std::filesystem::path> cases;
  for (const std::filesystem::path& folder : names_for(spool, user)) {
    if (!is_folder_of(folder, user)) continue;
    for (const std::filesystem::path& entry : entries_of(folder)) {
      if (entry.filename().string().starts_with("inquest-")) cases.push_back(entry);
    }
  }
  return cases;
}

}  // namespace inquest::spool
