#include "analyzer/doctor/mpi_library.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <set>
#include <sstream>

#include "analyzer/doctor/child.h"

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

class Search {
 public:
  explicit Search(const Launch& launch) {
    for (const std::string& word : launch.assignments)
      variables_.insert(as_assignment(word).value_or(std::pair("", "")));
  }

  [[nodiscard]] std::vector<fs::path> folders_of(const char* name) const {
    const char* own = std::getenv(name);
    std::istringstream list(variables_.contains(name) ? variables_.at(name) : own ? own : "");
    std::vector<fs::path> folders;
    for (std::string folder; std::getline(list, folder, ':');)
      folders.emplace_back(folder.empty() ? "." : folder);
    return folders;
  }

  // Empty if there is none.
  [[nodiscard]] fs::path program(const std::string& name) const {
    for (const fs::path& folder :
         name.find('/') == std::string::npos ? folders_of("PATH") : std::vector<fs::path>{"."}) {
      if (is_file(folder / name)) return folder / name;
    }
    return {};
  }

  // The loader knows best: one folder may hold several MPIs, and a moved one is found by LD_LIBRARY_PATH.
  [[nodiscard]] std::string loaded_by(const fs::path& tool) const {
    static const RE2 library(R"(\blibmpi(?:ch|_ibm)?\.so[.\d]* => (.+) \(0x)");
    std::array<char, 4> magic{};
    if (!std::ifstream(tool).read(magic.data(), magic.size()) ||
        std::string_view(magic.data(), magic.size()) != "\177ELF")
      return "";
    Settings variables = variables_;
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
  Settings variables_;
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

std::string find_mpi_library(const Command& launcher) {
  const Launch launch(launcher);
  const Search search(launch);
  const std::string name = !launch.launcher.empty() ? launch.launcher[0]
                           : launch.program.empty() ? ""
                                                    : launch.program[0];
  const fs::path program = search.program(name);
  if (program.empty()) throw std::runtime_error(fmt::format("{}: there is no such launcher", name));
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
