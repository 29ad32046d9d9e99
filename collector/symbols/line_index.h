#pragma once

#include <elfutils/libdw.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "collector/symbols/elf_file.h"
#include "collector/symbols/frame.h"
#include "collector/symbols/inflated_dwarf.h"

namespace inquest {

// Source lines and inlined calls from one file's DWARF. The file must outlive the index.
class LineIndex {
 public:
  explicit LineIndex(const ElfFile& file);

  // Inlined frames first; empty if the DWARF does not cover the address.
  Stack frames_at(std::uint64_t address);

 private:
  struct UnitRange {
    Dwarf_Addr begin;
    Dwarf_Addr end;
    Dwarf_Off unit;
  };

  void read_listed_ranges();
  void read_other_ranges();
  void add_range(Dwarf_Addr begin, Dwarf_Addr end, Dwarf_Off unit);
  std::optional<Dwarf_Die> unit_at(std::uint64_t address);

  std::unique_ptr<InflatedDwarf> inflated_;
  std::unique_ptr<Dwarf, decltype(&dwarf_end)> dwarf_;
  std::vector<UnitRange> ranges_;
  bool has_all_ranges_ = false;
};

}  // namespace inquest
