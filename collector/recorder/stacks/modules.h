#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "collector/recorder/descriptor.h"
#include "collector/recorder/snapshot.h"
#include "collector/recorder/stacks/call_frames.h"
#include "collector/store/rows.h"
#include "collector/symbols/elf_file.h"
#include "collector/symbols/symbolizer.h"

namespace inquest::recorder {

// An executable or a library. Its file is held open from the start, so a rebuild cannot take it away.
class Module {
 public:
  // `header` is the start of the module as a process has it in memory.
  Module(store::Integer id, std::string path, std::string_view header, Descriptor file);

  [[nodiscard]] store::Integer id() const { return row_.id; }
  [[nodiscard]] const store::Module& row() const { return row_; }
  [[nodiscard]] bool is_agent() const;

  // Both as addresses within the module.
  [[nodiscard]] Word first_address() const { return first_address_; }
  [[nodiscard]] Word end_address() const { return end_address_; }

  // Empty, and null, if the file is missing or is not the one that was loaded.
  std::string_view file_bytes();
  Symbolizer* symbolizer();
  CallFrames* call_frames();

 private:
  void read_headers(std::string_view image);

  store::Module row_;
  std::string header_;
  Descriptor file_;
  Word first_address_ = 0;
  Word end_address_ = 0;
  std::unique_ptr<ElfFile> elf_;
  std::unique_ptr<Symbolizer> symbolizer_;
  std::optional<CallFrames> call_frames_;
};

// The modules of a node, each once however many processes load it.
class Modules {
 public:
  Module& get(const std::string& path, std::string_view header, pid_t pid);
  [[nodiscard]] std::vector<store::Module> rows() const;

 private:
  std::map<std::pair<std::string, std::string>, Module> modules_;
};

// Where one process has its modules. It refers to the snapshot.
class AddressSpace {
 public:
  struct Place {
    Module* module = nullptr;
    Word offset = 0;  // the address itself if there is no module
  };

  AddressSpace(const Snapshot& snapshot, pid_t pid, Modules& modules);

  [[nodiscard]] const Snapshot& snapshot() const { return snapshot_; }
  [[nodiscard]] Place place_of(Word address) const;
  [[nodiscard]] bool executable(Word address) const;

  // From the snapshot, or else from a module's file.
  [[nodiscard]] bool read(Word address, std::span<std::byte> into) const;

 private:
  struct Loaded {
    Module* module = nullptr;
    Word base = 0;
  };

  const Snapshot& snapshot_;
  std::vector<Loaded> by_mapping_;
};

}  // namespace inquest::recorder
