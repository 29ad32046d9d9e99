#include "collector/symbols/line_index.h"

#include <dwarf.h>

#include <ranges>

#include "collector/symbols/symbolizer.h"

namespace inquest {
namespace {

constexpr int kMaxScopeDepth = 256;

const char* text_attribute(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  return dwarf_formstring(dwarf_attr_integrate(&die, name, &attribute));
}

std::optional<Dwarf_Word> number_attribute(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  if (dwarf_formudata(dwarf_attr(&die, name, &attribute), &value) != 0) return std::nullopt;
  return value;
}

std::string function_name(Dwarf_Die& die) {
  for (const unsigned name : {DW_AT_linkage_name, DW_AT_MIPS_linkage_name}) {
    const char* linkage = text_attribute(die, name);
    if (linkage && std::string_view(linkage).starts_with("_Z")) return demangle(linkage);
  }
  const char* name = text_attribute(die, DW_AT_name);
  return name ? name : "";
}

// Appends the functions that hold the address, outermost first. With `search_all` it also enters scopes
// that do not hold it, where GCC puts lambdas, OpenMP regions and Fortran's contained procedures.
bool descend(Dwarf_Die& parent, Dwarf_Addr address, bool search_all, int depth,
             std::vector<Dwarf_Die>& functions) {
  Dwarf_Die die;
  if (depth > kMaxScopeDepth || dwarf_child(&parent, &die) != 0) return false;
  do {
    const int tag = dwarf_tag(&die);
    const bool is_function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
    if ((is_function || tag == DW_TAG_lexical_block) && dwarf_haspc(&die, address) == 1) {
      if (is_function) functions.push_back(die);
      descend(die, address, false, depth + 1, functions);
      return true;
    }
    if ((search_all || tag == DW_TAG_namespace || tag == DW_TAG_module) &&
        descend(die, address, search_all, depth + 1, functions)) {
      return true;
    }
  } while (dwarf_siblingof(&die, &die) == 0);
  return false;
}

// Where an inlined function was called, as the place of the frame that it was inlined into.
Frame call_site_of(Dwarf_Die& inlined, Dwarf_Die& unit) {
  Frame site{.line = static_cast<int>(number_attribute(inlined, DW_AT_call_line).value_or(0))};
  Dwarf_Files* files = nullptr;
  const auto index = number_attribute(inlined, DW_AT_call_file);
  if (index && dwarf_getsrcfiles(&unit, &files, nullptr) == 0) {
    if (const char* file = dwarf_filesrc(files, *index, nullptr, nullptr)) site.file = file;
  }
  return site;
}

}  // namespace

LineIndex::LineIndex(const ElfFile& file)
    : inflated_(InflatedDwarf::of(file.elf())),
      dwarf_(dwarf_begin_elf(inflated_ ? inflated_->elf() : file.elf(), DWARF_C_READ, nullptr), &dwarf_end) {}

std::optional<Dwarf_Die> LineIndex::unit_at(std::uint64_t address) {
  Dwarf_Die unit;
  if (dwarf_addrdie(dwarf_.get(), address, &unit)) return unit;
  // Clang writes no .debug_aranges, and a program may mix its units with GCC's.
  if (!unit_ranges_) {
    unit_ranges_.emplace();
    for (Dwarf_CU* cu = nullptr;
         dwarf_get_units(dwarf_.get(), cu, &cu, nullptr, nullptr, &unit, nullptr) == 0;) {
      Dwarf_Addr base = 0;
      UnitRange range{.unit = unit};
      for (ptrdiff_t next = 0; (next = dwarf_ranges(&unit, next, &base, &range.begin, &range.end)) > 0;) {
        // The linker moves the ranges of discarded functions to zero.
        if (range.begin != 0) unit_ranges_->push_back(range);
      }
    }
  }
  for (const UnitRange& range : *unit_ranges_) {
    if (range.begin <= address && address < range.end) return range.unit;
  }
  return std::nullopt;
}

Stack LineIndex::frames_at(std::uint64_t address) {
  auto unit = dwarf_ ? unit_at(address) : std::nullopt;
  if (!unit) return {};

  Frame frame;
  if (Dwarf_Line* line = dwarf_getsrc_die(&*unit, address)) {
    if (const char* file = dwarf_linesrc(line, nullptr, nullptr)) frame.file = file;
    dwarf_lineno(line, &frame.line);
  }
  std::vector<Dwarf_Die> functions;
  if (!descend(*unit, address, false, 0, functions)) descend(*unit, address, true, 0, functions);
  if (functions.empty()) return {frame};

  Stack frames;
  for (Dwarf_Die& function : std::views::reverse(functions)) {
    frame.function = function_name(function);
    frame.inlined = dwarf_tag(&function) == DW_TAG_inlined_subroutine;
    frames.push_back(frame);
    frame = call_site_of(function, *unit);
  }
  return frames;
}

}  // namespace inquest
