#include "collector/recorder/spool/limits.h"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <ctime>
#include <functional>

#include "collector/recorder/spool/layout.h"

namespace inquest::spool {
namespace {

namespace fs = std::filesystem;

struct Limit {
  const char* variable;
  double usual;

  // Infinite unless it is a plain number. "2G" is neither 2 MB nor the usual, and a guess would remove cases
  // that were meant to stay.
  [[nodiscard]] double value() const {
    const char* text = std::getenv(variable);
    if (!text || !*text) return usual;
    char* end = nullptr;
    const double number = std::strtod(text, &end);
    return number > 0 && *end == '\0' ? number : HUGE_VAL;
  }
};

constexpr Limit kDays{"INQUEST_SPOOL_DAYS", 14};
constexpr Limit kMegabytes{"INQUEST_SPOOL_MB", 500};

struct Item {
  fs::path path;
  double changed;  // seconds, by the file system's clock
  double bytes;
};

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

std::string complaints_about_limits() {
  std::string lines;
  for (const Limit& limit : {kDays, kMegabytes}) {
    if (std::isinf(limit.value()))
      lines += std::string("inquest: ") + limit.variable +
               " is not a plain number above 0, so it removes no case\n";
  }
  return lines;
}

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
  const double oldest = now - (kDays.value() * 24 * 3600);
  double room = (kMegabytes.value() * 1e6) - (kept.empty() ? 0 : measure(kept).bytes);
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
