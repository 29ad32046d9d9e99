#include "collector/symbols/line_index.h"

#include <dwarf.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <ranges>
#include <set>
#include <span>
#include <utility>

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
      dwarf_(dwarf_begin_elf(inflated_ ? inflated_->elf() : file.elf(), DWARF_C_READ, nullptr), &dwarf_end) {
  if (dwarf_) read_listed_ranges();
}

// libdw would sort the whole list, which in a large program takes longer than the rest of a crash.
void LineIndex::read_listed_ranges() {
  const Elf_Data* data = elf_getdata(section_of(dwarf_getelf(dwarf_.get()), ".debug_aranges"), nullptr);
  if (!data || !data->d_buf) return;
  // The only form that compilers use on 64-bit processors. The units of any other are read one by one.
  struct [[gnu::packed]] Header {
    std::uint32_t length;
    std::uint16_t version;
    std::uint32_t unit;
    std::uint8_t address_size;
    std::uint8_t segment_size;
    std::uint32_t padding;
  } header{};
  std::span rest(static_cast<const char*>(data->d_buf), data->d_size);
  for (std::size_t bytes = 0; rest.size() >= sizeof header; rest = rest.subspan(bytes)) {
    std::memcpy(&header, rest.data(), sizeof header);
    bytes = sizeof header.length + header.length;
    if (bytes > rest.size() || header.version != 2 || header.address_size != 8 || header.segment_size != 0)
      return;
    std::array<Dwarf_Addr, 2> range{};
    for (std::size_t at = sizeof header; at + sizeof range <= bytes; at += sizeof range) {
      std::memcpy(range.data(), &rest[at], sizeof range);
      add_range(range[0], range[0] + range[1], header.unit);
    }
  }
}

// Clang writes no .debug_aranges, and a program may mix its units with GCC's.
void LineIndex::read_other_ranges() {
  std::set<Dwarf_Off> listed;
  for (const UnitRange& range : ranges_) listed.insert(listed.end(), range.unit);
  Dwarf_Die unit;
  for (Dwarf_CU* cu = nullptr;
       dwarf_get_units(dwarf_.get(), cu, &cu, nullptr, nullptr, &unit, nullptr) == 0;) {
    const Dwarf_Off offset = dwarf_dieoffset(&unit) - dwarf_cuoffset(&unit);
    if (listed.contains(offset)) continue;
    Dwarf_Addr base = 0;
    Dwarf_Addr begin = 0;
    Dwarf_Addr end = 0;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(&unit, next, &base, &begin, &end)) > 0;)
      add_range(begin, end, offset);
  }
}

void LineIndex::add_range(Dwarf_Addr begin, Dwarf_Addr end, Dwarf_Off unit) {
  // The linker moves the ranges of discarded functions to zero.
  if (begin != 0) ranges_.push_back({begin, end, unit});
}

std::optional<Dwarf_Die> LineIndex::unit_at(std::uint64_t address) {
  const auto find = [&] {
    return std::ranges::find_if(
        ranges_, [&](const UnitRange& range) { return range.begin <= address && address < range.end; });
  };
  auto range = find();
  if (range == ranges_.end() && !std::exchange(has_all_ranges_, true)) {
    read_other_ranges();
    range = find();
  }
  Dwarf_Off next = 0;
  std::size_t header_bytes = 0;
  Dwarf_Die unit;
  if (range == ranges_.end() ||
      dwarf_nextcu(dwarf_.get(), range->unit, &next, &header_bytes, nullptr, nullptr, nullptr) != 0 ||
      !dwarf_offdie(dwarf_.get(), range->unit + header_bytes, &unit))
    return std::nullopt;
  return unit;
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
