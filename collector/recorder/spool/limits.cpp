#include "collector/recorder/spool/limits.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <functional>

#include "collector/recorder/spool/layout.h"

namespace inquest::spool {
namespace {

namespace fs = std::filesystem;

constexpr double kDefaultDays = 14;
constexpr double kDefaultMegabytes = 500;

struct Item {
  fs::path path;
  double changed;  // seconds, by the file system's clock
  double bytes;
};

double setting(const char* name, double otherwise) {
  const char* text = std::getenv(name);
  char* end = nullptr;
  const double value = text ? std::strtod(text, &end) : 0;
  // "2G" must not be taken for 2 MB.
  return value > 0 && *end == '\0' ? value : otherwise;
}

// Links are not followed.
Item measure(const fs::path& path) {
  struct stat status{};
  lstat(path.c_str(), &status);
  Item item{path,
            static_cast<double>(status.st_mtim.tv_sec) + (static_cast<double>(status.st_mtim.tv_nsec) / 1e9),
            static_cast<double>(status.st_size)};
  if (S_ISDIR(status.st_mode)) {
    for (const fs::path& entry : entries_of(path)) item.bytes += measure(entry).bytes;
  }
  return item;
}

}  // namespace

void enforce_limits(const fs::path& current, const fs::path& kept) {
  std::vector<Item> items;
  for (const fs::path& path : cases_of(current.parent_path().parent_path(), geteuid())) {
    if (path != current) items.push_back(measure(path));
  }
  for (const fs::path& path : entries_of(current)) {
    if (path != kept) items.push_back(measure(path));
  }
  std::ranges::sort(items, std::greater(), &Item::changed);

  // A node whose clock is far ahead must not empty the spool.
  struct stat own{};
  const auto now = static_cast<double>(stat(current.c_str(), &own) == 0 ? own.st_mtime : std::time(nullptr));
  const double oldest = now - (setting("INQUEST_SPOOL_DAYS", kDefaultDays) * 24 * 3600);
  double room =
      (setting("INQUEST_SPOOL_MB", kDefaultMegabytes) * 1e6) - (kept.empty() ? 0 : measure(kept).bytes);
  for (const Item& item : items) {
    if (item.changed >= oldest && item.bytes <= room) {
      room -= item.bytes;
    } else {
      std::error_code ignored;
      fs::remove_all(item.path, ignored);
    }
  }
}

}  // namespace inquest::spool
