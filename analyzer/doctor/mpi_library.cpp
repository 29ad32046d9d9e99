#include "analyzer/doctor/mpi_library.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

#include "analyzer/doctor/child.h"
#include "analyzer/run/forwarding.h"

namespace inquest::doctor {
namespace {

namespace fs = std::filesystem;

struct Family {
  const char* tool;  // a program that is linked with the library
  const char* own_launcher;
  LazyRE2 launcher_name;
  std::vector<const char*> libraries;
};

const std::array<Family, 2> kFamilies = {{
    {"ompi_info", "ompi_info", {"rterun|openmpi"}, {"libmpi_ibm.so.3", "libmpi.so.40", "libmpi.so.20"}},
    {"mpichversion",
     "mpiexec.hydra",
     {"hydra|mpich|gforker|mpirun_rsh"},
     {"libmpi_cray.so", "libmpi.so.12", "libmpich.so.12"}},
}};

bool is_elf(const fs::path& file) {
  std::array<char, 4> magic{};
  std::ifstream(file).read(magic.data(), magic.size());
  return std::string_view(magic.data(), magic.size()) == "\177ELF";
}

class Search {
 public:
  explicit Search(Settings environment) : environment_(std::move(environment)) {}

  [[nodiscard]] std::vector<fs::path> folders_of(const char* name) const {
    std::istringstream list(environment_.contains(name) ? environment_.at(name) : "");
    std::vector<fs::path> folders;
    for (std::string folder; std::getline(list, folder, ':');)
      folders.emplace_back(folder.empty() ? "." : folder);
    return folders;
  }

  // The loader knows best: one folder may hold several MPIs, and a moved one is found by LD_LIBRARY_PATH.
  [[nodiscard]] std::string loaded_by(const fs::path& tool) const {
    static const RE2 library(R"(\blibmpi(?:ch|_ibm)?\.so[.\d]* => (.+) \(0x)");
    if (!is_elf(tool)) return "";
    Settings variables = environment_;
    variables["LD_TRACE_LOADED_OBJECTS"] = "1";
    std::string path;
    RE2::PartialMatch(run_child({tool}, variables, 10).out, library, &path);
    return path;
  }

  static bool is_file(const fs::path& path) {
    std::error_code ignored;
    return fs::is_regular_file(path, ignored);
  }

  static std::string first_in(const std::vector<fs::path>& folders, const Family& family) {
    for (const fs::path& folder : folders) {
      for (const char* name : family.libraries) {
        if (is_file(folder / name)) return folder / name;
      }
    }
    return "";
  }

  [[nodiscard]] std::string installed_with(const fs::path& launcher, const Family& family) const {
    const fs::path bin = launcher.parent_path();
    if (std::string path = loaded_by(bin / family.tool); !path.empty()) return path;
    std::vector<fs::path> folders;
    for (const char* name : {"lib/release", "lib", "lib64"}) folders.push_back(bin.parent_path() / name);
    for (const fs::path& folder : folders_of("LD_LIBRARY_PATH")) folders.push_back(folder);
    return first_in(folders, family);
  }

  // A module that was loaded last stands first.
  [[nodiscard]] std::set<std::string> offered() const {
    std::set<std::string> found;
    for (const char* variable : {"LD_LIBRARY_PATH", "PATH"}) {
      for (const fs::path& folder : folders_of(variable)) {
        for (const Family& family : kFamilies)
          found.insert(variable == std::string_view("PATH") ? loaded_by(folder / family.tool)
                                                            : first_in({folder}, family));
        found.erase("");
        if (!found.empty()) return found;
      }
    }
    return found;
  }

 private:
  Settings environment_;
};

const Family* family_of(const fs::path& launcher) {
  const std::string name = launcher.filename();
  for (const Family& family : kFamilies) {
    if (RE2::PartialMatch(name, *family.launcher_name)) return &family;
  }
  for (const Family& family : kFamilies) {
    if (name.starts_with("mpi") && Search::is_file(launcher.parent_path() / family.own_launcher))
      return &family;
  }
  return nullptr;
}

}  // namespace

bool is_mpi_program(const std::string& path) {
  // The names that a program takes from its libraries come early in it.
  constexpr std::size_t kStart = 16 << 20;
  if (!Search::is_file(path) || !is_elf(path)) return false;
  std::string start(kStart, '\0');
  std::ifstream(path).read(start.data(), kStart);
  return RE2::PartialMatch(start, RE2("(?i)\\x00mpi_init(_thread)?_*(f08_)?\\x00", RE2::Latin1));
}

std::string find_mpi_library(const Command& launcher, Settings environment) {
  const Launch launch(launcher);
  for (const std::string& word : launch.assignments) {
    if (const auto assignment = as_assignment(word)) environment[assignment->first] = assignment->second;
  }
  const Search search(environment);
  const std::string name = !launch.launcher.empty() ? launch.launcher[0]
                           : launch.program.empty() ? ""
                                                    : launch.program[0];
  const fs::path program = find_program(name, environment);
  if (!Search::is_file(program)) throw std::runtime_error(fmt::format("{}: there is no such launcher", name));
  std::set<std::string> found;
  if (const Family* family = family_of(fs::canonical(program))) {
    found = {search.installed_with(fs::canonical(program), *family)};
    found.erase("");
  } else {
    found = search.offered();
  }
  if (found.size() == 1) return fs::absolute(*found.begin()).lexically_normal();
  throw std::runtime_error(
      found.empty()
          ? fmt::format("no MPI library was found for {}: load its module, or name it with --mpi-library",
                        name)
          : fmt::format("{} could start {}: name one with --mpi-library", name, fmt::join(found, " or ")));
}

}  // namespace inquest::doctor
