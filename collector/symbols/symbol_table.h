#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "collector/symbols/elf_file.h"

namespace inquest {

// The function symbols of a module and of its debug file, both of which must outlive the table.
class SymbolTable {
 public:
  void add(const ElfFile& file);

  // Empty unless a symbol covers the address: the nearest one before it would be a wrong name.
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
