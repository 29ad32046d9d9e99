#include "collector/gpu_dump/kernel_image.h"

#include <elfutils/libdw.h>
#include <gelf.h>

#include "collector/symbols/symbol_table.h"
#include "collector/symbols/symbolizer.h"

namespace inquest::gpu_dump {
namespace {

// A device function lies inside its kernel's symbol, and is named $kernel$function.
std::string function_at(Elf* elf, std::uint64_t address) {
  SymbolTable symbols;
  symbols.add(elf);
  const std::string_view name = symbols.name_at(address);
  return demangle(std::string(name.substr(name.rfind('$') + 1)));
}

// The rows of the sequence that holds the address, up to the one for the address itself.
std::vector<Dwarf_Line*> rows_to(std::uint64_t address, Dwarf_Lines* lines, std::size_t count) {
  std::vector<Dwarf_Line*> rows;
  for (std::size_t index = 0; index < count; ++index) {
    Dwarf_Line* line = dwarf_onesrcline(lines, index);
    Dwarf_Addr begin = 0;
    bool ends = false;
    if (dwarf_lineaddr(line, &begin) != 0 || dwarf_lineendsequence(line, &ends) != 0 || begin > address)
      break;
    rows.push_back(line);
    if (ends) rows.clear();
  }
  return rows;
}

// nvcc counts the row of an inlined call from the start of its sequence, and libdw from that of the table.
void go_to_caller(std::vector<Dwarf_Line*>& rows, Dwarf_Lines* lines) {
  const Dwarf_Line* in_table = dwarf_linecontext(lines, rows.back());
  rows.pop_back();
  while (!rows.empty() && dwarf_onesrcline(lines, rows.size() - 1) != in_table) rows.pop_back();
}

// With -lineinfo there are no units, and the line table itself tells what was inlined where.
Stack lines_at(Elf* elf, std::uint64_t address) {
  const std::unique_ptr<Dwarf, decltype(&dwarf_end)> dwarf(dwarf_begin_elf(elf, DWARF_C_READ, nullptr),
                                                           dwarf_end);
  Dwarf_CU* unit = nullptr;
  Dwarf_Lines* lines = nullptr;
  std::size_t count = 0;
  Stack frames;
  for (Dwarf_Off offset = 0;
       dwarf && frames.empty() &&
       dwarf_next_lines(dwarf.get(), offset, &offset, &unit, nullptr, nullptr, &lines, &count) == 0;) {
    for (auto rows = rows_to(address, lines, count); !rows.empty(); go_to_caller(rows, lines)) {
      Dwarf_Line* line = rows.back();
      const char* inlined = dwarf_linefunctionname(dwarf.get(), line);
      const char* file = dwarf_linesrc(line, nullptr, nullptr);
      Frame& frame = frames.emplace_back(
          Frame{.function = inlined ? demangle(inlined) : "", .file = file ? file : "", .inlined = true});
      dwarf_lineno(line, &frame.line);
    }
  }
  return frames;
}

}  // namespace

Stack frames_in(std::span<char> image, std::uint64_t address) {
  const std::unique_ptr<Elf, decltype(&elf_end)> elf(elf_memory(image.data(), image.size()), elf_end);
  const std::string function = elf ? function_at(elf.get(), address) : "";
  if (function.empty()) return {};
  Stack frames = lines_at(elf.get(), address);
  if (frames.empty() || !frames.back().function.empty()) frames.emplace_back();
  frames.back().function = function;
  frames.back().inlined = false;
  return frames;
}

}  // namespace inquest::gpu_dump
