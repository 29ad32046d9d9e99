#include "analyzer/case/memory.h"

#include <algorithm>
#include <array>

namespace inquest {

std::string_view to_string(Location location) {
  constexpr std::array names = {"host", "pinned", "managed", "device", "unmapped", "unknown"};
  return names.at(static_cast<std::size_t>(location));
}

MemoryMap::Iterator::Iterator(const MemoryMap& map, std::size_t jump)
    : map_(&map), jump_(jump), at_(jump < map.jumps_.size() ? map.jumps_[jump] : Jump{map.size()}) {}

Mapping MemoryMap::Iterator::operator*() const {
  const Region& region = (*map_->regions_)[map_->order_[at_.index]];
  return {{at_.address, at_.address + region.bytes}, region.permissions, region.path};
}

MemoryMap::Iterator& MemoryMap::Iterator::operator++() {
  at_ = {at_.index + 1, (**this).span.end};
  if (jump_ + 1 < map_->jumps_.size() && map_->jumps_[jump_ + 1].index == at_.index)
    at_ = map_->jumps_[++jump_];
  return *this;
}

std::optional<Mapping> MemoryMap::at(std::uint64_t address) const {
  const std::size_t after = std::ranges::upper_bound(jumps_, address, {}, &Jump::address) - jumps_.begin();
  if (after == 0) return std::nullopt;
  for (Iterator mapping(*this, after - 1), last(*this, after); mapping != last; ++mapping) {
    if ((*mapping).span.holds(address)) return *mapping;
  }
  return std::nullopt;
}

}  // namespace inquest
