#pragma once

#include <cstdint>
#include <functional>
#include <unordered_map>
#include <vector>

#include "analyzer/case/memory.h"
#include "collector/store/rows.h"

namespace inquest {

// The memory that a diagnosis may ask about: that of each process's buffers, failed copies, fault and stack
// pointer.
class TouchedMemory {
 public:
  explicit TouchedMemory(const store::Record& record);

  [[nodiscard]] bool touches(store::Integer process, std::uint64_t begin, std::uint64_t bytes) const;

  // Drops the other mappings of the chosen processes, except those that name a node's libraries.
  void drop_other_mappings(store::Record& record,
                           const std::function<bool(const store::Process&)>& chosen) const;

 private:
  void touch(store::Integer process, store::MaybeInteger address, std::uint64_t bytes = 1);

  std::unordered_map<store::Integer, std::vector<Span>> spans_;
};

}  // namespace inquest
