#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "collector/symbols/frame.h"

namespace inquest {

// Names the addresses of one executable or library. It never uses the network.
class Symbolizer {
 public:
  // `sysroot` is where the job's file system is found here, for separate debug files. Returns null,
  // with the reason in `why_not`, if `file` cannot be read or is not ELF.
  static std::unique_ptr<Symbolizer> open(const std::string& file, const std::string& sysroot,
                                          std::string& why_not);
  virtual ~Symbolizer() = default;

  [[nodiscard]] virtual const std::string& build_id() const = 0;

  // The address of a function, for traces that print `symbol+0x1c`.
  [[nodiscard]] virtual std::optional<std::uint64_t> address_of(const std::string& symbol) = 0;

  // The frames at an address, inlined ones first; always at least one. Only the function, file, line,
  // offset and build ID are filled. A return address is looked up one byte earlier, in its call.
  [[nodiscard]] virtual Stack frames_at(std::uint64_t offset, bool is_return_address) = 0;
};

// A C++ name as its author wrote it; any other name unchanged.
std::string demangle(const std::string& symbol);

}  // namespace inquest
