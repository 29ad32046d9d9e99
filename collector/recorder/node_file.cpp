#include "collector/recorder/node_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <cerrno>
#include <system_error>

#include "collector/recorder/descriptor.h"
#include "collector/recorder/spool/limits.h"
#include "collector/recorder/spool/spool.h"
#include "collector/store/record_file.h"

namespace inquest::recorder {
namespace {

void check(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category());
}

// In a directory such as /tmp another user could have planted the folder, or a link in its place.
Descriptor open_own_folder(const std::filesystem::path& folder) {
  struct stat link{};
  struct stat status{};
  Descriptor opened(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  check(opened && lstat(folder.c_str(), &link) == 0 && fstat(opened.get(), &status) == 0);
  for (const uid_t owner : {link.st_uid, status.st_uid}) {
    if (owner != geteuid() && owner != 0)
      throw std::system_error(EPERM, std::generic_category(), "it belongs to another user");
  }
  return opened;
}

}  // namespace

bool make_case_folder(const std::filesystem::path& folder) {
  if (spool::holds(folder)) return spool::make_case_folder(folder);
  std::error_code ignored;
  std::filesystem::create_directories(folder.parent_path(), ignored);
  const bool made = mkdir(folder.c_str(), 0700) == 0;
  check(made || errno == EEXIST);
  return made;
}

void NodeFile::write(std::string_view bytes) {
  if (name_.empty()) folder_ = spool::place_for(folder_);
  made_folder_ |= make_case_folder(folder_);
  const Descriptor folder = open_own_folder(folder_);
  const bool in_spool = spool::holds(folder_);
  // A crash loop within one job makes no new folder.
  if (const auto first = folder_ / (host_ + std::string(store::kExtension));
      in_spool && name_.empty() && exists(first))
    spool::enforce_limits(folder_, first);
  const std::string draft = fmt::format(".{}.{}.draft", host_, getpid());
  const Descriptor file(openat(folder.get(), draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  try {
    check(file.get() >= 0);
    // There the folder decides who else may read.
    if (in_spool) fchmod(file.get(), 0640);
    for (ssize_t written = 0; !bytes.empty(); bytes.remove_prefix(written)) {
      check((written = ::write(file.get(), bytes.data(), bytes.size())) > 0);
    }
    // NFS reports a full disk only when a descriptor is closed.
    check(close(dup(file.get())) == 0);
    // Only this node writes names that start with its own, but it may run several jobs into one folder.
    for (int number = 1; name_.empty(); ++number) {
      const std::string name =
          fmt::format("{}{}{}", host_, number > 1 ? fmt::format(".{}", number) : "", store::kExtension);
      const bool linked = linkat(folder.get(), draft.c_str(), folder.get(), name.c_str(), 0) == 0;
      if (linked || errno != EEXIST) name_ = name;
    }
    check(renameat(folder.get(), draft.c_str(), folder.get(), name_.c_str()) == 0);
    unlinkat(folder.get(), draft.c_str(), 0);
  } catch (const std::system_error&) {
    unlinkat(folder.get(), draft.c_str(), 0);
    if (made_folder_) rmdir(folder_.c_str());
    throw;
  }
}

}  // namespace inquest::recorder
