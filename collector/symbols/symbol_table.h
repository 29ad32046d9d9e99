#pragma once

#include <gelf.h>

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace inquest {

// The function symbols of a module and of its debug file, both of which must outlive the table.
class SymbolTable {
 public:
  void add(Elf* elf);

  // Empty unless a symbol covers the address: the nearest one before it would be a wrong name. Of one inside
  // another, as a device function is inside its kernel, it is the inner.
  [[nodiscard]] std::string_view name_at(std::uint64_t address) const;
  [[nodiscard]] std::optional<std::uint64_t> address_of(std::string_view name) const;

 private:
  struct Symbol {
    std::uint64_t address;
    std::uint64_t size;
    const char* name;
    bool local;
  };
  // Unsorted: a crash asks for a few dozen addresses, which costs less than sorting.
  std::vector<Symbol> symbols_;
};

}  // namespace inquest
