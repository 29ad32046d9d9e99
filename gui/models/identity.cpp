#include "gui/models/identity.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "analyzer/diagnose/fingerprint.h"
#include "analyzer/triage/queue.h"
#include "collector/store/record_file.h"

namespace inquest::gui {
namespace {

constexpr std::size_t kMostBytes = 256 << 10;

// A job's records if it has any, and else its files.
std::vector<std::string> files_of(const std::string& path) {
  std::vector<std::string> files = inputs_of(path);
  for (const std::string& input : files) {
    if (!is_case_folder(input)) continue;
    std::vector<std::string> records = list_entries({input});
    std::erase_if(records, [](const std::string& file) { return !file.ends_with(store::kExtension); });
    return records;
  }
  return files;
}

// "BYTES:DIGEST:" of a file's start. A record is written again as its node learns more, and so goes by its
// launch.
std::string mark_of(const std::string& file, std::size_t bytes) {
  if (file.ends_with(store::kExtension)) {
    const store::Node node = store::read_first_node(file);
    return fmt::format("0:{}:", digest_of(fmt::format("{} {}", node.host, node.started)));
  }
  std::string start(bytes, '\0');
  start.resize(std::ifstream(file).read(start.data(), std::ssize(start)).gcount());
  return start.empty() ? "" : fmt::format("{}:{}:", start.size(), digest_of(start));
}

}  // namespace

// Two people may send the same few words, so a file's time counts too.
std::string identity_of(const std::string& path) {
  try {
    for (const std::string& file : files_of(path)) {
      struct stat status = {};
      if (stat(file.c_str(), &status) == 0 && status.st_size > 0) {
        const std::string mark = mark_of(file, std::min<std::size_t>(status.st_size, kMostBytes));
        return mark.empty() ? "" : mark + std::to_string(status.st_mtime);
      }
    }
  } catch (const std::runtime_error&) {
    return "";
  }
  return "";
}

bool has_identity(const std::string& path, const std::string& identity) {
  const std::size_t bytes = std::min<std::size_t>(std::strtoul(identity.c_str(), nullptr, 10), kMostBytes);
  try {
    return std::ranges::any_of(files_of(path), [&](const std::string& file) {
      const std::string mark = mark_of(file, bytes);
      return !mark.empty() && identity.starts_with(mark);
    });
  } catch (const std::runtime_error&) {
    return false;
  }
}

}  // namespace inquest::gui
