#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "collector/symbols/frame.h"

namespace inquest {

// Where a kernel faulted, from the driver's core dump.
struct KernelFault {
  using Index = std::array<std::uint32_t, 3>;

  std::uint32_t exception = 0;  // a CUDBGException_t
  Stack stack;                  // out to the kernel; empty if the dump does not hold the code

  // The GPU stops some time after the fault and tells only the warp, which may have ended by then. So the
  // thread is one of a range, and neither it nor its block is always known.
  std::optional<Index> block;
  std::optional<std::pair<Index, Index>> threads;  // the first and the last
};

// Nothing if the file is no such dump, is cut off, or shows no exception.
std::optional<KernelFault> read_gpu_dump(const std::string& path);

}  // namespace inquest
