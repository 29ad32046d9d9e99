#pragma once

#include <limits>

#include "analyzer/case/memory.h"

namespace inquest {

// What an address was for a call that was made at `order`; by default, what it is at the end.
Place place_of(const Memory& memory, std::uint64_t address,
               std::uint64_t order = std::numeric_limits<std::uint64_t>::max());

}  // namespace inquest
