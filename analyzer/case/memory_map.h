#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace inquest {

// The addresses from `begin` up to but not including `end`.
struct Span {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;

  [[nodiscard]] std::uint64_t size() const { return end - begin; }
  [[nodiscard]] bool holds(std::uint64_t address) const { return begin <= address && address < end; }
};

// One line of a memory map. Its text belongs to the map.
struct Mapping {
  Span span;
  const std::string& permissions;
  const std::string& path;

  [[nodiscard]] bool executable() const { return permissions.size() > 2 && permissions[2] == 'x'; }
};

// A process's mappings, by address. Ranks map much the same at different addresses, so each holds only the
// numbers of regions that they share.
class MemoryMap {
 public:
  struct Region {
    std::uint64_t bytes = 0;
    std::string permissions;
    std::string path;
  };
  using Regions = std::vector<Region>;

  // Where a mapping does not start at the end of the one before.
  struct Jump {
    std::size_t index = 0;
    std::uint64_t address = 0;
  };

  class Iterator {
   public:
    // Starts at a jump.
    Iterator(const MemoryMap& map, std::size_t jump);
    Mapping operator*() const;
    Iterator& operator++();
    bool operator==(const Iterator& other) const { return at_.index == other.at_.index; }

   private:
    const MemoryMap* map_;
    std::size_t jump_;
    Jump at_;
  };

  MemoryMap() = default;
  // `order` has indices into the regions. The first jump is to the first of them.
  MemoryMap(std::shared_ptr<const Regions> regions, std::vector<std::uint32_t> order, std::vector<Jump> jumps)
      : regions_(std::move(regions)), order_(std::move(order)), jumps_(std::move(jumps)) {}

  [[nodiscard]] std::optional<Mapping> at(std::uint64_t address) const;
  [[nodiscard]] std::size_t size() const { return order_.size(); }
  [[nodiscard]] Iterator begin() const { return {*this, 0}; }
  [[nodiscard]] Iterator end() const { return {*this, jumps_.size()}; }

 private:
  std::shared_ptr<const Regions> regions_;
  std::vector<std::uint32_t> order_;
  std::vector<Jump> jumps_;
};

}  // namespace inquest
