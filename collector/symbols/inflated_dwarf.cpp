#include "collector/symbols/inflated_dwarf.h"

#include <libdeflate.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <future>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace inquest {
namespace {

constexpr std::size_t kAlignment = 64;
constexpr std::size_t kHugePage = 2 << 20;
// Deflate's own limit. A damaged header may claim any size.
constexpr std::size_t kMostExpansion = 1032;

bool is_needed(std::string_view name) {
  constexpr std::array kAboutVariables = {".debug_loc",      ".debug_loclists", ".debug_macro",
                                          ".debug_macinfo",  ".debug_frame",    ".debug_pubnames",
                                          ".debug_pubtypes", ".debug_names"};
  return name == ".gnu_debugaltlink" ||
         (name.starts_with(".debug_") && std::ranges::count(kAboutVariables, name) == 0);
}

struct Section {
  std::string_view stored;
  bool compressed = false;
  std::size_t offset = 0;  // in the image
  std::size_t bytes = 0;
};

struct Layout {
  std::vector<Elf64_Shdr> headers;
  std::vector<Section> sections;
  std::size_t bytes = 0;
};

std::optional<Layout> layout_of(Elf* file, const Elf64_Ehdr& header) {
  Layout layout{.headers = std::vector<Elf64_Shdr>(header.e_shnum),
                .bytes = sizeof header + (header.e_shnum * sizeof(Elf64_Shdr))};
  for (std::size_t index = 1; index < header.e_shnum; ++index) {
    Elf_Scn* original = elf_getscn(file, index);
    Elf64_Shdr& copy = layout.headers[index];
    const char* name =
        gelf_getshdr(original, &copy) ? elf_strptr(file, header.e_shstrndx, copy.sh_name) : nullptr;
    const Elf_Data* data =
        name && (is_needed(name) || index == header.e_shstrndx) ? elf_rawdata(original, nullptr) : nullptr;
    if (!data || !data->d_buf) {
      copy = {.sh_type = SHT_NOBITS};
      continue;
    }
    Section section{{static_cast<const char*>(data->d_buf), data->d_size},
                    (copy.sh_flags & SHF_COMPRESSED) != 0,
                    (layout.bytes + kAlignment - 1) / kAlignment * kAlignment,
                    data->d_size};
    if (Elf64_Chdr compression{}; section.compressed) {
      std::memcpy(&compression, data->d_buf, std::min(data->d_size, sizeof compression));
      if (data->d_size < sizeof compression || compression.ch_type != ELFCOMPRESS_ZLIB ||
          compression.ch_size / kMostExpansion > data->d_size)
        return std::nullopt;
      section.stored.remove_prefix(sizeof compression);
      section.bytes = compression.ch_size;
    }
    copy.sh_flags &= ~Elf64_Xword{SHF_COMPRESSED};
    copy.sh_offset = section.offset;
    copy.sh_size = section.bytes;
    layout.bytes = section.offset + section.bytes;
    layout.sections.push_back(section);
  }
  return layout;
}

bool fill(char* image, std::span<const Section> sections) {
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> inflater(
      libdeflate_alloc_decompressor(), &libdeflate_free_decompressor);
  return inflater && std::ranges::all_of(sections, [&](const Section& section) {
           const auto& [stored, compressed, offset, bytes] = section;
           if (!compressed) std::ranges::copy(stored, image + offset);
           return !compressed ||
                  libdeflate_zlib_decompress(inflater.get(), stored.data(), stored.size(), image + offset,
                                             bytes, nullptr) == LIBDEFLATE_SUCCESS;
         });
}

}  // namespace

std::unique_ptr<InflatedDwarf> InflatedDwarf::of(Elf* file) {
  constexpr int kOwnOrder = std::endian::native == std::endian::little ? ELFDATA2LSB : ELFDATA2MSB;
  const Elf64_Ehdr* original = elf64_getehdr(file);
  auto layout =
      original && original->e_ident[EI_DATA] == kOwnOrder ? layout_of(file, *original) : std::nullopt;
  if (!layout || std::ranges::none_of(layout->sections, &Section::compressed)) return nullptr;

  // Faulting it in page by page would take a third as long as inflating it.
  const std::size_t bytes =
      layout->bytes < kHugePage ? layout->bytes : (layout->bytes / kHugePage + 1) * kHugePage;
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return nullptr;
  madvise(memory, bytes, MADV_HUGEPAGE);
  std::unique_ptr<InflatedDwarf> dwarf(new InflatedDwarf(static_cast<char*>(memory), bytes));
  char* image = dwarf->image_;

  Elf64_Ehdr header = *original;
  header.e_phoff = header.e_phnum = 0;
  header.e_shoff = sizeof header;
  std::memcpy(image, &header, sizeof header);
  std::memcpy(image + sizeof header, layout->headers.data(), std::span(layout->headers).size_bytes());

  // .debug_info is usually larger than all the others together.
  const std::span sections(layout->sections);
  std::ranges::sort(sections, std::greater(), &Section::bytes);
  auto others = std::async(std::launch::async | std::launch::deferred, fill, image, sections.subspan(1));
  const bool largest = fill(image, sections.first(1));
  if (others.get() && largest) dwarf->elf_ = elf_memory(image, layout->bytes);
  return dwarf->elf_ ? std::move(dwarf) : nullptr;
}

InflatedDwarf::~InflatedDwarf() {
  elf_end(elf_);
  munmap(image_, bytes_);
}

}  // namespace inquest
