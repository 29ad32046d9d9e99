#pragma once

#include <gelf.h>

#include <memory>
#include <string>
#include <string_view>

namespace inquest {

// Null if there is none with contents.
Elf_Scn* section_of(Elf* elf, std::string_view name);

// An ELF file, mapped privately, so it stays whole if the file is replaced or deleted.
class ElfFile {
 public:
  // Returns null, with the reason in `why_not`, if the file cannot be read or is not ELF.
  static std::unique_ptr<ElfFile> open(const std::string& path, std::string& why_not);
  ElfFile(const ElfFile&) = delete;
  ElfFile& operator=(const ElfFile&) = delete;
  ~ElfFile();

  [[nodiscard]] Elf* elf() const { return elf_; }
  [[nodiscard]] const std::string& build_id() const { return build_id_; }

  // The separate debug file with this file's build ID, looked for where gdb looks; null if this file has
  // its own DWARF or there is none.
  [[nodiscard]] std::unique_ptr<ElfFile> open_debug_file(const std::string& sysroot) const;

 private:
  ElfFile(Elf* elf, std::string path);

  Elf* elf_;
  std::string path_;
  std::string build_id_;
};

}  // namespace inquest
