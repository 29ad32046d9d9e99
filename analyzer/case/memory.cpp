#include "analyzer/case/memory.h"

#include <array>

namespace inquest {

std::string_view to_string(Location location) {
  constexpr std::array names = {"host", "pinned", "managed", "device", "unmapped", "unknown"};
  return names.at(static_cast<std::size_t>(location));
}

}  // namespace inquest
