#include "analyzer/read/state/machine_code.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <span>

namespace inquest {
namespace {

using Bytes = std::span<const unsigned char>;

// Its bytes are empty in a separate debug file.
struct Code {
  std::uint64_t address;
  Bytes bytes;
};

std::optional<Code> code_at(const ElfFile& file, std::uint64_t address) {
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(file.elf(), section)) != nullptr;) {
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header) || (header.sh_flags & SHF_EXECINSTR) == 0) continue;
    if (address < header.sh_addr || address - header.sh_addr > header.sh_size) continue;
    const Elf_Data* data = elf_rawdata(section, nullptr);
    if (!data || !data->d_buf) return Code{header.sh_addr};
    return Code{header.sh_addr, Bytes(static_cast<const unsigned char*>(data->d_buf), data->d_size)};
  }
  return std::nullopt;
}

// E8 with a 32-bit distance, or FF /2 with the length that its ModRM and SIB bytes give.
bool ends_with_x86_call(Bytes code) {
  if (code.size() >= 5 && code[code.size() - 5] == 0xe8) return true;
  for (std::size_t length = 2; length <= std::min<std::size_t>(7, code.size()); ++length) {
    const Bytes call = code.last(length);
    if (call[0] != 0xff || (call[1] & 0x38) != 0x10) continue;
    const unsigned mode = call[1] >> 6;
    const bool indexed = mode != 3 && (call[1] & 7) == 4;
    const unsigned base = call[indexed && length > 2 ? 2 : 1] & 7;
    const unsigned distance = mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0;
    if (length == 2 + (indexed ? 1 : 0) + distance) return true;
  }
  return false;
}

bool ends_with_call(Bytes code, unsigned machine) {
  if (machine == EM_X86_64) return ends_with_x86_call(code);
  std::uint32_t word = 0;
  if (code.size() < sizeof word || code.size() % sizeof word != 0) return false;
  std::memcpy(&word, code.last(sizeof word).data(), sizeof word);
  // BL, and BLR with or without pointer authentication.
  if (machine == EM_AARCH64) return (word & 0xfc000000) == 0x94000000 || (word & 0xfefff000) == 0xd63f0000;
  // A branch of any form with its link bit set.
  return (word & 1) != 0 && (word >> 26 == 16 || word >> 26 == 18 || word >> 26 == 19);
}

}  // namespace

bool is_in_code(const ElfFile& file, std::uint64_t address) {
  return code_at(file, address).has_value();
}

bool may_follow_call(const ElfFile& file, std::uint64_t address) {
  GElf_Ehdr header;
  const auto code = code_at(file, address);
  if (!code || code->bytes.empty() || !gelf_getehdr(file.elf(), &header)) return true;
  const unsigned machine = header.e_machine;
  if (header.e_ident[EI_DATA] != ELFDATA2LSB ||
      (machine != EM_X86_64 && machine != EM_AARCH64 && machine != EM_PPC64))
    return true;
  const std::size_t end = address - code->address;
  return std::ranges::any_of(std::initializer_list<std::size_t>{end, end + 1}, [&](std::size_t size) {
    return size <= code->bytes.size() && ends_with_call(code->bytes.first(size), machine);
  });
}

}  // namespace inquest
