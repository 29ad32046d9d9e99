#include "collector/gpu_dump/gpu_dump.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <set>

#include "collector/gpu_dump/kernel_image.h"
#include "collector/gpu_dump/layout.h"
#include "collector/symbols/elf_file.h"

namespace inquest {
namespace {

using namespace gpu_dump;

constexpr std::uint64_t kMostThreads = 1024;  // of a block
constexpr std::size_t kMostCallers = 64;

// A table's section, and an entry's place in it.
using Key = std::pair<std::uint32_t, std::uint32_t>;

template <typename Fields>
struct Entry : Fields {
  Key key;
};

class Dump {
 public:
  explicit Dump(Elf* elf) {
    std::size_t size = 0;
    char* file = elf_rawfile(elf, &size);
    // Tables that overlap could make a small file endless.
    std::size_t unclaimed = size;
    for (Elf_Scn* section = elf_nextscn(elf, nullptr); file && section; section = elf_nextscn(elf, section)) {
      GElf_Shdr header;
      if (!gelf_getshdr(section, &header) || header.sh_offset > size ||
          header.sh_size > size - header.sh_offset || header.sh_size > unclaimed)
        continue;
      unclaimed -= header.sh_size;
      const Section held{static_cast<std::uint32_t>(elf_ndxscn(section)),
                         {file + header.sh_offset, header.sh_size},
                         header.sh_entsize};
      by_type_[header.sh_type].push_back(held);
      by_parent_[{header.sh_type, {header.sh_link, header.sh_info}}] = held;
    }
  }

  template <typename Fields>
  [[nodiscard]] std::vector<Entry<Fields>> all() {
    std::vector<Entry<Fields>> entries;
    for (const Section& section : by_type_[Fields::kType]) read(section, entries);
    return entries;
  }

  template <typename Fields>
  [[nodiscard]] std::vector<Entry<Fields>> under(Key parent) const {
    std::vector<Entry<Fields>> entries;
    if (const auto found = by_parent_.find({Fields::kType, parent}); found != by_parent_.end())
      read(found->second, entries);
    return entries;
  }

  [[nodiscard]] Stack frames_at(std::uint64_t address) {
    for (const Section& image : by_type_[kRelocatedImage]) {
      // libelf wants it aligned.
      std::vector<char> copy(image.bytes.begin(), image.bytes.end());
      if (Stack frames = frames_in(copy, address); !frames.empty()) return frames;
    }
    return {};
  }

 private:
  struct Section {
    std::uint32_t number;
    std::span<const char> bytes;
    std::uint64_t entry_size;
  };

  // What an older driver's entries lack stays zero.
  template <typename Fields>
  static void read(const Section& section, std::vector<Entry<Fields>>& entries) {
    if (section.entry_size < sizeof(std::uint64_t)) return;
    for (std::uint32_t index = 0; index < section.bytes.size() / section.entry_size; ++index) {
      Fields fields{};
      std::memcpy(&fields, &section.bytes[index * section.entry_size],
                  std::min(sizeof fields, section.entry_size));
      entries.push_back({fields, {section.number, index}});
    }
  }

  std::map<std::uint32_t, std::vector<Section>> by_type_;
  std::map<std::pair<std::uint32_t, Key>, Section> by_parent_;
};

// What the tables say, before its addresses are named.
struct Culprit {
  KernelFault fault;
  std::uint64_t pc = 0;
  std::vector<Entry<Caller>> callers;
  std::optional<std::uint64_t> grid;
  std::uint64_t stopped_at = 0;
};

std::uint64_t volume_of(const Index& size) {
  return std::uint64_t{size[0]} * size[1] * size[2];
}

std::optional<Culprit> living_culprit(const Dump& dump, const Entry<Multiprocessor>& processor) {
  for (const auto& block : dump.under<Block>(processor.key)) {
    for (const auto& warp : dump.under<Warp>(block.key)) {
      auto lanes = dump.under<Lane>(warp.key);
      const auto is_sound = [](const Lane& lane) { return lane.exception == 0; };
      if (!std::ranges::all_of(lanes, is_sound)) {
        std::erase_if(lanes, is_sound);
      } else if (lanes.empty() || warp.has_error_pc == 0) {
        continue;
      }
      const auto& first = lanes.front();
      return Culprit{{.exception = first.exception != 0 ? first.exception : processor.exception,
                      .block = block.index,
                      .threads = std::pair(first.thread, lanes.back().thread)},
                     warp.has_error_pc != 0 ? warp.error_pc : first.pc,
                     dump.under<Caller>(first.key),
                     block.grid,
                     first.pc};
    }
  }
  return std::nullopt;
}

// The faulting warp has ended, so it is among those that the block lacks.
std::optional<std::pair<Index, Index>> ended_threads(const Dump& dump, Key block, const Index& size) {
  std::set<Index> living;
  for (const auto& warp : dump.under<Warp>(block)) {
    for (const Lane& lane : dump.under<Lane>(warp.key)) living.insert(lane.thread);
  }
  std::optional<std::pair<Index, Index>> ended;
  const bool plausible = std::ranges::max(size) <= kMostThreads && volume_of(size) <= kMostThreads;
  for (std::uint32_t number = 0; plausible && number < volume_of(size); ++number) {
    const Index thread = {number % size[0], number / size[0] % size[1], number / size[0] / size[1]};
    if (!living.contains(thread)) ended = {ended ? ended->first : thread, thread};
  }
  return ended;
}

Culprit ended_culprit(Dump& dump, const Entry<Multiprocessor>& processor) {
  Culprit culprit{{.exception = processor.exception}, processor.has_error_pc != 0 ? processor.error_pc : 0};
  const auto grids = dump.all<Grid>();
  if (grids.size() != 1) return culprit;
  culprit.grid = grids[0].id;
  // Otherwise the fault may be that of a block that has come and gone.
  const auto blocks = dump.under<Block>(processor.key);
  if (blocks.size() == 1 && dump.all<Block>().size() == volume_of(grids[0].blocks)) {
    culprit.fault.block = blocks[0].index;
    culprit.fault.threads = ended_threads(dump, blocks[0].key, grids[0].threads);
  } else if (volume_of(grids[0].blocks) == 1) {
    culprit.fault.block = Index{};
    culprit.fault.threads = ended_threads(dump, {}, grids[0].threads);
  }
  return culprit;
}

std::optional<Culprit> culprit_in(Dump& dump) {
  const auto processors = dump.all<Multiprocessor>();
  for (const auto& processor : processors) {
    if (auto culprit = living_culprit(dump, processor)) return culprit;
  }
  const auto faulted = std::ranges::find_if(processors, [](const auto& each) { return each.exception != 0; });
  return faulted == processors.end() ? std::nullopt : std::optional(ended_culprit(dump, *faulted));
}

std::string function_of(const Stack& frames) {
  return frames.empty() ? "" : frames.back().function;
}

Stack stack_of(Dump& dump, Culprit& culprit) {
  Stack stack = culprit.pc != 0 ? dump.frames_at(culprit.pc) : Stack();
  // A lane runs on after the fault. Once it has left the function, its callers are no longer the fault's.
  if (!culprit.callers.empty() && function_of(dump.frames_at(culprit.stopped_at)) == function_of(stack)) {
    std::ranges::sort(culprit.callers, {}, &Caller::level);
    culprit.callers.resize(std::min(culprit.callers.size(), kMostCallers));
    for (const Caller& caller : culprit.callers)
      std::ranges::copy(dump.frames_at(caller.return_address - 1), std::back_inserter(stack));
  }
  const auto grids = dump.all<Grid>();
  const auto grid = std::ranges::find(grids, culprit.grid, &Grid::id);
  const std::string kernel = grid == grids.end() ? "" : function_of(dump.frames_at(grid->entry));
  if (!kernel.empty() && kernel != function_of(stack)) stack.push_back({.function = kernel});
  return stack;
}

}  // namespace

std::optional<KernelFault> read_gpu_dump(const std::string& path) {
  std::string why_not;
  const auto file = ElfFile::open(path, why_not);
  GElf_Ehdr header;
  if (!file || !gelf_getehdr(file->elf(), &header) || header.e_machine != EM_CUDA || header.e_type != ET_CORE)
    return std::nullopt;
  Dump dump(file->elf());
  auto culprit = culprit_in(dump);
  if (!culprit) return std::nullopt;
  culprit->fault.stack = stack_of(dump, *culprit);
  return culprit->fault;
}

}  // namespace inquest
