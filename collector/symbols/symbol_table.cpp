#include "collector/symbols/symbol_table.h"

#include <algorithm>
#include <tuple>

namespace inquest {

void SymbolTable::add(Elf* elf) {
  for (Elf_Scn* section = elf_nextscn(elf, nullptr); section; section = elf_nextscn(elf, section)) {
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header)) continue;
    if (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM) continue;
    Elf_Data* data = elf_getdata(section, nullptr);
    GElf_Sym symbol;
    for (int index = 0; gelf_getsym(data, index, &symbol); ++index) {
      const int type = GELF_ST_TYPE(symbol.st_info);
      if ((type != STT_FUNC && type != STT_GNU_IFUNC) || symbol.st_shndx == SHN_UNDEF) continue;
      if (const char* name = elf_strptr(elf, header.sh_link, symbol.st_name)) {
        symbols_.push_back(
            {symbol.st_value, symbol.st_size, name, GELF_ST_BIND(symbol.st_info) == STB_LOCAL});
      }
    }
  }
}

std::string_view SymbolTable::name_at(std::uint64_t address) const {
  // Among aliases the public name is the exported one, and then the shortest (MPI_Send, not PMPI_Send).
  const auto order = [](const Symbol& symbol) {
    return std::tuple(symbol.size, symbol.local, std::string_view(symbol.name).size(),
                      std::string_view(symbol.name));
  };
  const Symbol* best = nullptr;
  for (const Symbol& symbol : symbols_) {
    if (address - symbol.address < symbol.size && (!best || order(symbol) < order(*best))) best = &symbol;
  }
  return best ? best->name : "";
}

std::optional<std::uint64_t> SymbolTable::address_of(std::string_view name) const {
  const auto found = std::ranges::find(symbols_, name, &Symbol::name);
  return found == symbols_.end() ? std::nullopt : std::optional(found->address);
}

}  // namespace inquest
