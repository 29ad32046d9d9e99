#include "analyzer/read/state/binaries.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "analyzer/read/input_error.h"
#include "analyzer/read/state/machine_code.h"
#include "collector/symbols/symbolizer.h"

namespace inquest {
namespace {

namespace fs = std::filesystem;

// A frame that has an offset in its module or in a symbol.
struct Site {
  const Frame* frame;
  bool is_return_address;
  bool may_be_fault;  // its callee may be a signal trampoline that the reader did not know
};

struct Binary {
  std::string path;
  std::unique_ptr<ElfFile> file;
  std::unique_ptr<Symbolizer> symbols;
};

// Returns nothing, with the reason in `why_not`, if the file cannot be read.
std::optional<Binary> open_binary(const std::string& path, const std::string& sysroot, std::string& why_not) {
  Binary binary{path, ElfFile::open(path, why_not)};
  if (binary.file) binary.symbols = Symbolizer::open(path, sysroot, why_not);
  return binary.symbols ? std::optional(std::move(binary)) : std::nullopt;
}

// Each stack, with the places that share it.
using Stacks = std::map<std::shared_ptr<const Stack>, std::vector<std::shared_ptr<const Stack>*>>;

Stacks stacks_of(Case& job) {
  Stacks stacks;
  for (Process& process : job.processes) {
    stacks[process.stack].push_back(&process.stack);
    for (Thread& thread : process.other_threads) stacks[thread.stack].push_back(&thread.stack);
  }
  stacks.erase(nullptr);
  return stacks;
}

void add_sites(const Stack& stack, std::map<std::string, std::vector<Site>>& by_module) {
  const Frame* callee = nullptr;
  for (const Frame& frame : stack) {
    if (frame.inlined) continue;
    const std::string below = callee ? fs::path(callee->module).filename().string() : "";
    const bool after_libc = below.empty() || below.starts_with("libc.") || below.starts_with("libc-") ||
                            below.starts_with("libpthread") || below.find("vdso") != std::string::npos;
    if ((frame.offset || frame.in_symbol) && !frame.module.empty())
      by_module[frame.module].push_back({&frame, callee != nullptr, after_libc});
    callee = &frame;
  }
}

std::optional<std::uint64_t> offset_in(const Binary& binary, const Frame& frame) {
  if (!frame.in_symbol) return frame.offset;
  const auto start = binary.symbols->address_of(frame.in_symbol->symbol);
  return start ? std::optional(*start + frame.in_symbol->bytes) : std::nullopt;
}

// Empty if nothing shows that the binary is not the one that ran.
std::string mismatch(const Binary& binary, const std::vector<Site>& sites) {
  for (const auto& [frame, is_return_address, may_be_fault] : sites) {
    const auto found = offset_in(binary, *frame);
    // Its name may be a variable's, or have been damaged in the mail.
    if (!found) continue;
    const std::uint64_t offset = *found;
    if (!frame->build_id.empty()) {
      if (frame->build_id == binary.symbols->build_id()) continue;
      return "its build ID is not " + frame->build_id;
    }
    if (!is_in_code(*binary.file, offset)) return fmt::format("it has no code at {:#x}", offset);
    if (!may_be_fault && !may_follow_call(*binary.file, offset))
      return fmt::format("it has no call that returns to {:#x}", offset);
    if (binary.symbols->address_of(frame->function).value_or(0) > offset) {
      return fmt::format("its {} starts after {:#x}", frame->function, offset);
    }
  }
  return "";
}

// A copy may have gained a suffix, as in halo.debug.
bool stands_for(const Binary& binary, const std::string& module, const std::vector<Site>& sites) {
  const std::string& build_id = sites[0].frame->build_id;
  if (!build_id.empty() && build_id == binary.symbols->build_id()) return true;
  const fs::path path(binary.path);
  return fs::path(module).filename() == path.filename() || fs::path(module).filename() == path.stem();
}

class Namer {
 public:
  explicit Namer(Case& job) : job_(job), stacks_(stacks_of(job)) {
    for (const auto& [stack, holders] : stacks_) add_sites(*stack, modules_);
  }

  void use_file(const std::string& path, const std::string& sysroot) {
    std::string why_not;
    const auto binary = open_binary(path, sysroot, why_not);
    if (!binary) throw InputError(path, why_not);
    const std::size_t used = std::erase_if(modules_, [&](const auto& module) {
      if (!stands_for(*binary, module.first, module.second)) return false;
      use(*binary, module.first, module.second);
      return true;
    });
    if (used == 0) warn("{} was not used: no frame gives an offset in a module of that name", path);
  }

  void use_sysroot(const std::string& sysroot) {
    for (const auto& [module, sites] : modules_) {
      if (std::ranges::all_of(sites, [](const Site& site) { return site.frame->line > 0; })) continue;
      if (!module.starts_with('/')) {
        warn("{} has no full path to look up in {}; give the file with --exe", module, sysroot);
        continue;
      }
      const fs::path path = sysroot / fs::path(module).lexically_normal().relative_path();
      std::error_code error;
      std::string why_not = "there is no such file";
      const auto binary =
          fs::is_regular_file(path, error) ? open_binary(path, sysroot, why_not) : std::nullopt;
      if (binary) {
        use(*binary, module, sites);
      } else {
        warn("{} was not used: {}", path.string(), why_not);
      }
    }
  }

  void finish() {
    for (const auto& [stack, holders] : stacks_) {
      auto named = std::make_shared<Stack>();
      for (const Frame& frame : *stack) {
        const Stack& frames = names_.try_emplace(&frame, Stack{frame}).first->second;
        named->insert(named->end(), frames.begin(), frames.end());
      }
      for (auto* holder : holders) *holder = named;
    }
  }

 private:
  template <typename... Arguments>
  void warn(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    job_.warnings.push_back(fmt::format(format, std::forward<Arguments>(arguments)...));
  }

  void use(const Binary& binary, const std::string& module, const std::vector<Site>& sites) {
    if (const std::string why = mismatch(binary, sites); !why.empty()) {
      warn("{} is not the {} that ran: {}", binary.path, module, why);
      return;
    }
    std::optional<bool> has_lines;
    for (const Site& site : sites) {
      const auto offset = offset_in(binary, *site.frame);
      if (!offset) {
        warn("{} has no function {}", binary.path, site.frame->function);
        continue;
      }
      Stack frames = binary.symbols->frames_at(*offset, site.is_return_address);
      has_lines = has_lines.value_or(false) || frames[0].line > 0;
      if (site.frame->line > 0 || frames.back().function.empty()) continue;
      for (Frame& frame : frames) {
        frame.module = module;
        frame.build_id = site.frame->build_id;
      }
      names_[site.frame] = std::move(frames);
    }
    if (has_lines == false) warn("{} has no line numbers: it was stripped, or built without -g", binary.path);
  }

  Case& job_;
  Stacks stacks_;
  std::map<std::string, std::vector<Site>> modules_;  // those that no file has stood for yet
  std::map<const Frame*, Stack> names_;
};

}  // namespace

void name_frames(const Binaries& binaries, Case& job) {
  if (binaries.files.empty() && binaries.sysroot.empty()) return;
  if (!binaries.sysroot.empty() && !fs::is_directory(binaries.sysroot))
    throw InputError(binaries.sysroot, "not a folder");
  Namer namer(job);
  for (const std::string& path : binaries.files) namer.use_file(path, binaries.sysroot);
  if (!binaries.sysroot.empty()) namer.use_sysroot(binaries.sysroot);
  namer.finish();
}

}  // namespace inquest
