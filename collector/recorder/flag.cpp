#include "collector/recorder/flag.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <cerrno>

#include "collector/agent/flight/rendezvous.h"
#include "collector/recorder/descriptor.h"
#include "collector/recorder/node_file.h"

namespace inquest::recorder {

Flag::Flag(const std::filesystem::path& folder, std::string_view meaning, const std::string& job) {
  std::uint64_t hash = 0;
  for (const char letter : job) hash = flight::mix(hash, letter);
  path_ = folder / fmt::format(".{:016x}.{}", hash, meaning);
}

Flag::Outcome Flag::raise() {
  try {
    make_case_folder(path_.parent_path());
  } catch (const std::system_error&) {
    return Outcome::failed;
  }
  const Descriptor file(open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file) return errno == EEXIST ? Outcome::was_up : Outcome::failed;
  raised_ = true;
  return Outcome::raised;
}

void Flag::lower() {
  if (std::exchange(raised_, false)) unlink(path_.c_str());
}

bool Flag::is_up() const {
  // An NFS client remembers that a name was missing until its folder is opened.
  const auto opens = [](const std::filesystem::path& folder) {
    return static_cast<bool>(Descriptor(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)));
  };
  opens(path_.parent_path().parent_path());
  return opens(path_.parent_path()) && access(path_.c_str(), F_OK) == 0;
}

}  // namespace inquest::recorder
