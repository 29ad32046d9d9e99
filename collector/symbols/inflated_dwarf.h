#pragma once

#include <gelf.h>

#include <memory>

namespace inquest {

// A file's DWARF as an ELF image in memory, with the sections that frames need already inflated. libdw would
// inflate them all, with zlib, and for the C library that takes longer than the rest of a crash.
class InflatedDwarf {
 public:
  // Null if nothing is compressed, or not in a way that is known here.
  static std::unique_ptr<InflatedDwarf> of(Elf* file);
  InflatedDwarf(const InflatedDwarf&) = delete;
  InflatedDwarf& operator=(const InflatedDwarf&) = delete;
  ~InflatedDwarf();

  [[nodiscard]] Elf* elf() const { return elf_; }

 private:
  InflatedDwarf(char* image, std::size_t bytes) : image_(image), bytes_(bytes) {}

  char* image_;
  std::size_t bytes_;
  Elf* elf_ = nullptr;
};

}  // namespace inquest
