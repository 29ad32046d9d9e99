#include "collector/recorder/spool/spool.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "collector/recorder/spool/layout.h"
#include "collector/recorder/spool/limits.h"

namespace inquest::spool {
namespace {

namespace fs = std::filesystem;

// How root appears inside a container's user namespace.
constexpr uid_t kUnmappedUser = 65534;

[[noreturn]] void refuse(int error, const char* what) {
  throw std::system_error(error, std::generic_category(), what);
}

// Whoever could rename what is in the spool could swap a folder once it has been checked.
struct stat trusted_spool(const fs::path& spool) {
  struct stat status{};
  if (stat(spool.c_str(), &status) != 0) refuse(errno, "the spool");
  if (status.st_uid != 0 && status.st_uid != kUnmappedUser && status.st_uid != geteuid())
    refuse(EPERM, "the spool belongs to another user");
  if ((status.st_mode & (S_IWGRP | S_IWOTH)) != 0 && (status.st_mode & S_ISVTX) == 0)
    refuse(EPERM, "the spool lacks the sticky bit");
  return status;
}

// Without the set-group-ID bit a folder would go to the user's own group, which may be everyone's.
bool hands_down(const struct stat& folder, gid_t group) {
  return (folder.st_mode & S_ISGID) != 0 && folder.st_gid == group;
}

// Returns 0 or an errno. The mode must be right at once: a chmod by a user outside the group would clear the
// set-group-ID bit.
int make_folder(const fs::path& folder, bool shared) {
  const mode_t mask = umask(0027);
  const int error = mkdir(folder.c_str(), shared ? 0750 : 0700) == 0 ? 0 : errno;
  umask(mask);
  return error;
}

}  // namespace

bool holds(const fs::path& folder) {
  const char* spool = std::getenv("INQUEST_SPOOL");
  return spool && std::ranges::count(names_for(spool, geteuid()), folder.parent_path()) > 0;
}

fs::path place_for(const fs::path& folder) {
  if (!holds(folder)) return folder;
  for (const fs::path& own : names_for(folder.parent_path().parent_path(), geteuid())) {
    std::error_code ignored;
    if (!fs::exists(fs::symlink_status(own, ignored)) || is_folder_of(own, geteuid()))
      return own / folder.filename();
  }
  return folder;
}

bool make_case_folder(const fs::path& folder) {
  const fs::path own = folder.parent_path();
  const struct stat spool = trusted_spool(own.parent_path());
  const bool has_group = hands_down(spool, spool.st_gid);
  if (const int error = make_folder(own, has_group); error != 0 && error != EEXIST)
    refuse(error, "the spool");
  struct stat status{};
  if (!is_folder_of(own, geteuid()) || stat(own.c_str(), &status) != 0)
    refuse(EPERM, "another user has taken this user's place in the spool");

  const int error = make_folder(folder, has_group && hands_down(status, spool.st_gid));
  if (error == EEXIST) return false;
  // One node of a job does this, also if the disk is full.
  enforce_limits(folder);
  if (error != 0) throw std::system_error(error, std::generic_category());
  return true;
}

}  // namespace inquest::spool
