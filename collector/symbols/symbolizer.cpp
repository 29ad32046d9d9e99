#include "collector/symbols/symbolizer.h"

#include <cxxabi.h>

#include <cstdlib>
#include <utility>

#include "collector/symbols/elf_file.h"
#include "collector/symbols/line_index.h"
#include "collector/symbols/symbol_table.h"

namespace inquest {
namespace {

class ElfSymbolizer final : public Symbolizer {
 public:
  ElfSymbolizer(std::unique_ptr<ElfFile> file, const std::string& sysroot)
      : file_(std::move(file)), debug_file_(file_->open_debug_file(sysroot)) {
    symbols_.add(file_->elf());
    if (debug_file_) symbols_.add(debug_file_->elf());
  }

  [[nodiscard]] const std::string& build_id() const override { return file_->build_id(); }

  std::optional<std::uint64_t> address_of(const std::string& symbol) override {
    return symbols_.address_of(symbol);
  }

  Stack frames_at(std::uint64_t offset, bool is_return_address) override {
    const std::uint64_t address = offset - (is_return_address && offset > 0 ? 1 : 0);
    if (!lines_) lines_.emplace(debug_file_ ? *debug_file_ : *file_);
    Stack frames = lines_->frames_at(address);
    if (frames.empty()) frames.emplace_back();
    // The symbol table has the full name of a C++ function even where DWARF has only its last part.
    if (const auto symbol = symbols_.name_at(address);
        symbol.starts_with("_Z") || frames.back().function.empty()) {
      frames.back().function = demangle(std::string(symbol.substr(0, symbol.find_first_of(".@", 1))));
    }
    for (Frame& frame : frames) {
      frame.offset = offset;
      frame.build_id = build_id();
    }
    return frames;
  }

 private:
  std::unique_ptr<ElfFile> file_;
  std::unique_ptr<ElfFile> debug_file_;
  SymbolTable symbols_;
  std::optional<LineIndex> lines_;
};

}  // namespace

std::unique_ptr<Symbolizer> Symbolizer::open(const std::string& file, const std::string& sysroot,
                                             std::string& why_not) {
  auto elf = ElfFile::open(file, why_not);
  return elf ? std::make_unique<ElfSymbolizer>(std::move(elf), sysroot) : nullptr;
}

std::string demangle(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) return symbol;
  const std::unique_ptr<char, decltype(&std::free)> name(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), &std::free);
  return name ? name.get() : symbol;
}

}  // namespace inquest
