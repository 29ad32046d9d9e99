#include "collector/symbols/elf_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <span>
#include <sstream>
#include <vector>

namespace inquest {
namespace {

std::vector<std::string> debug_folders(const std::string& sysroot) {
  std::vector<std::string> folders;
  if (const char* extra = std::getenv("INQUEST_DEBUG_DIRS")) {
    std::istringstream list(extra);
    for (std::string folder; std::getline(list, folder, ':');) folders.push_back(folder);
  }
  folders.push_back(sysroot + "/usr/lib/debug");
  return folders;
}

}  // namespace

Elf_Scn* section_of(Elf* elf, std::string_view name) {
  std::size_t names = 0;
  if (elf_getshdrstrndx(elf, &names) != 0) return nullptr;
  for (Elf_Scn* section = elf_nextscn(elf, nullptr); section; section = elf_nextscn(elf, section)) {
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header) || header.sh_type == SHT_NOBITS) continue;
    if (const char* found = elf_strptr(elf, names, header.sh_name); found && found == name) return section;
  }
  return nullptr;
}

std::unique_ptr<ElfFile> ElfFile::open(const std::string& path, std::string& why_not) {
  elf_version(EV_CURRENT);
  const int fd = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (fd < 0) {
    why_not = std::strerror(errno);
    return nullptr;
  }
  struct stat status{};
  Elf* elf = fstat(fd, &status) == 0 && S_ISREG(status.st_mode)
                 ? elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, nullptr)
                 : nullptr;
  const bool usable = elf != nullptr && elf_kind(elf) == ELF_K_ELF && elf_cntl(elf, ELF_C_FDREAD) == 0;
  close(fd);
  if (!usable) {
    elf_end(elf);
    why_not = "not an ELF file";
    return nullptr;
  }
  std::error_code ignored;
  return std::unique_ptr<ElfFile>(new ElfFile(elf, std::filesystem::canonical(path, ignored)));
}

ElfFile::ElfFile(Elf* elf, std::string path) : elf_(elf), path_(std::move(path)) {
  const void* id = nullptr;
  if (const ssize_t size = dwelf_elf_gnu_build_id(elf_, &id); size > 0) {
    const std::span bytes(static_cast<const unsigned char*>(id), size);
    build_id_ = fmt::format("{:02x}", fmt::join(bytes, ""));
  }
}

ElfFile::~ElfFile() {
  elf_end(elf_);
}

std::unique_ptr<ElfFile> ElfFile::open_debug_file(const std::string& sysroot) const {
  if (build_id_.size() < 4 || section_of(elf_, ".debug_info")) return nullptr;
  GElf_Word checksum = 0;
  const char* link = dwelf_elf_gnu_debuglink(elf_, &checksum);
  const std::string folder = std::filesystem::path(path_).parent_path();

  std::vector<std::string> candidates;
  for (const std::string& root : debug_folders(sysroot)) {
    candidates.push_back(
        fmt::format("{}/.build-id/{}/{}.debug", root, build_id_.substr(0, 2), build_id_.substr(2)));
    if (link) candidates.push_back(fmt::format("{}{}/{}", root, folder, link));
  }
  if (link) {
    candidates.push_back(fmt::format("{}/{}", folder, link));
    candidates.push_back(fmt::format("{}/.debug/{}", folder, link));
  }
  for (const std::string& candidate : candidates) {
    std::string why_not;
    if (auto file = open(candidate, why_not); file && file->build_id_ == build_id_) return file;
  }
  return nullptr;
}

}  // namespace inquest
