#include "collector/recorder/stacks/modules.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>

#include <cstring>
#include <filesystem>

#include "collector/recorder/system.h"
#include "collector/symbols/places.h"

namespace inquest::recorder {
namespace {

constexpr std::string_view kDeleted = " (deleted)";

template <typename Value>
std::optional<Value> value_at(std::string_view bytes, Word offset) {
  if (offset > bytes.size() || bytes.size() - offset < sizeof(Value)) return std::nullopt;
  Value value;
  std::memcpy(&value, bytes.data() + offset, sizeof value);
  return value;
}

std::string build_id_in(std::string_view image, const Elf64_Phdr& notes) {
  const auto padded = [](Word size) { return (size + 3) & ~Word{3}; };
  for (Word at = notes.p_offset; at < notes.p_offset + notes.p_filesz;) {
    const auto note = value_at<Elf64_Nhdr>(image, at);
    if (!note) break;
    const Word description = at + sizeof *note + padded(note->n_namesz);
    if (note->n_type == NT_GNU_BUILD_ID && description + note->n_descsz <= image.size()) {
      const std::span id(reinterpret_cast<const unsigned char*>(&image[description]), note->n_descsz);
      return fmt::format("{:02x}", fmt::join(id, ""));
    }
    at = description + padded(note->n_descsz);
  }
  return "";
}

Descriptor open_module(const std::string& path, std::string_view header, pid_t pid) {
  if (path == "[vdso]") {
    Descriptor copy(memfd_create("vdso", MFD_CLOEXEC));
    return write(copy.get(), header.data(), header.size()) < 0 ? Descriptor() : std::move(copy);
  }
  // This link still leads to an executable that has been replaced.
  const std::string executable = fmt::format("/proc/{}/exe", pid);
  std::error_code ignored;
  const std::string target = std::filesystem::read_symlink(executable, ignored);
  const bool is_executable = target == path || target == path + std::string(kDeleted);
  return Descriptor(open((is_executable ? executable : path).c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
}

}  // namespace

Module::Module(store::Integer id, std::string path, std::string_view header, Descriptor file)
    : row_{.id = id, .path = std::move(path)}, header_(header), file_(std::move(file)) {
  read_headers(header);
  if (!file_) row_.problem = "the file could not be opened";
}

// libelf needs a whole file, and this may be only the first page.
void Module::read_headers(std::string_view image) {
  const auto file = value_at<Elf64_Ehdr>(image, 0);
  for (Word index = 0; file && index < file->e_phnum; ++index) {
    const auto segment = value_at<Elf64_Phdr>(image, file->e_phoff + (index * sizeof(Elf64_Phdr)));
    if (!segment) return;
    if (segment->p_type == PT_LOAD && segment->p_offset == 0) first_address_ = segment->p_vaddr;
    if (segment->p_type == PT_LOAD) end_address_ = segment->p_vaddr + segment->p_filesz;
    if (segment->p_type == PT_NOTE && row_.build_id.empty()) row_.build_id = build_id_in(image, *segment);
  }
}

bool Module::is_agent() const {
  return is_agent_library(row_.path);
}

std::string_view Module::file_bytes() {
  if (row_.problem) return {};
  const bool first_use = !elf_;
  std::string why_not;
  if (first_use) elf_ = ElfFile::open(file_.path(), why_not);
  std::size_t size = 0;
  const char* bytes = elf_ ? elf_rawfile(elf_->elf(), &size) : nullptr;
  const std::string_view image(bytes, size);
  if (!first_use) return image;
  if (!elf_ || (row_.build_id.empty() ? !image.starts_with(header_) : elf_->build_id() != row_.build_id)) {
    row_.problem = elf_ ? "the file has changed since it was loaded" : why_not;
    return {};
  }
  read_headers(image);
  return image;
}

Symbolizer* Module::symbolizer() {
  std::string why_not;
  if (!symbolizer_ && !file_bytes().empty()) symbolizer_ = Symbolizer::open(file_.path(), "", why_not);
  return symbolizer_.get();
}

CallFrames* Module::call_frames() {
  if (!call_frames_ && !file_bytes().empty()) call_frames_.emplace(elf_->elf());
  return call_frames_ ? &*call_frames_ : nullptr;
}

Module& Modules::get(const std::string& path, std::string_view header, pid_t pid) {
  const std::string name = path.ends_with(kDeleted) ? path.substr(0, path.size() - kDeleted.size()) : path;
  const std::pair key(name, std::string(header));
  if (const auto known = modules_.find(key); known != modules_.end()) return known->second;
  return modules_.try_emplace(key, std::ssize(modules_) + 1, name, header, open_module(name, header, pid))
      .first->second;
}

std::vector<store::Module> Modules::rows() const {
  std::vector<store::Module> rows;
  rows.reserve(modules_.size());
  for (const auto& [key, module] : modules_) rows.push_back(module.row());
  return rows;
}

AddressSpace::AddressSpace(const Snapshot& snapshot, pid_t pid, Modules& modules) : snapshot_(snapshot) {
  std::map<std::string_view, Loaded> latest;
  for (const Snapshot::Mapping& mapping : snapshot.mappings) {
    const auto header = snapshot.memory.find(mapping.begin);
    // The segments of a small library may share its first page, above all where pages are 64 KiB.
    const Loaded before =
        !by_mapping_.empty() && (&mapping - 1)->path == mapping.path ? by_mapping_.back() : Loaded{};
    const bool continues = before.module && mapping.begin - before.base <
                                                before.module->end_address() - before.module->first_address();
    if (header != snapshot.memory.end() && header->second.starts_with(ELFMAG) && !mapping.path.empty() &&
        !continues) {
      latest[mapping.path] = {&modules.get(mapping.path, header->second, pid), mapping.begin};
    }
    const auto loaded = latest.find(mapping.path);
    by_mapping_.push_back(loaded == latest.end() ? Loaded{} : loaded->second);
  }
}

AddressSpace::Place AddressSpace::place_of(Word address) const {
  const Snapshot::Mapping* mapping = snapshot_.mapping_at(address);
  const Loaded loaded = mapping ? by_mapping_[mapping - snapshot_.mappings.data()] : Loaded{};
  if (!loaded.module) return {nullptr, address};
  return {loaded.module, address - loaded.base + loaded.module->first_address()};
}

bool AddressSpace::executable(Word address) const {
  const Snapshot::Mapping* mapping = snapshot_.mapping_at(address);
  return mapping && mapping->executable();
}

bool AddressSpace::read(Word address, std::span<std::byte> into) const {
  std::string_view bytes = snapshot_.memory_at(address);
  if (Module* module = bytes.size() < into.size() ? place_of(address).module : nullptr) {
    const Snapshot::Mapping& mapping = *snapshot_.mapping_at(address);
    bytes = module->file_bytes();
    bytes.remove_prefix(std::min<Word>(bytes.size(), address - mapping.begin + mapping.file_offset));
  }
  if (bytes.size() < into.size()) return false;
  std::memcpy(into.data(), bytes.data(), into.size());
  return true;
}

}  // namespace inquest::recorder
