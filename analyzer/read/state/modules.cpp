// `module list` and `module load`, of Lmod and of Environment Modules.

#include <re2/re2.h>

#include <algorithm>
#include <sstream>

#include "analyzer/read/state/dialect.h"
#include "analyzer/read/state/mpi_identity.h"
#include "analyzer/read/state/shell_text.h"

namespace inquest::state {
namespace {

class Modules final : public Dialect {
 public:
  using Dialect::Dialect;

  [[nodiscard]] std::vector<std::string_view> triggers() const override {
    return {"Currently Loaded Module", "module load ", "module add "};
  }

  [[nodiscard]] bool in_block() const override { return listing_; }

  bool read(const Line& line) override {
    static const LazyRE2 numbered = {R"((?:^|\s)\d+\) (\S+))"};
    static const LazyRE2 load = {R"((?:.*[$%>] ?)?module (?:load|add) ([\w./+@ -]+))"};
    if (line.text.find("Currently Loaded Module") != std::string::npos) return listing_ = true;
    std::string names;
    if (listing_) {
      re2::StringPiece rest(line.text);
      for (std::string name; RE2::FindAndConsume(&rest, *numbered, &name);) names += name + ' ';
      listing_ = !names.empty() || (line.text.empty() && line.previous.ends_with(':'));
    }
    if (!listing_ && (!RE2::FullMatch(line.text, *load, &names) || follows_advice(line))) return false;
    std::istringstream words(names);
    for (std::string name; words >> name && modules_.size() < kMostModules;)
      modules_.push_back({name, line.origin, "module"});
    return true;
  }

  // A loaded module need not be what the program uses, so it only fills in what nothing else has shown.
  void finish() override {
    static const LazyRE2 library = {R"((?i)(ucx|nccl)/(\d+\.\d+\.\d+).*)"};
    static const LazyRE2 mpi = {
        R"((?i)^(mpi/)?(open-?|spectrum[-_]|intel-?|intel-oneapi-|i|cray-)?(mpi|mvapich))"};
    std::ranges::reverse(modules_);
    for (const Evidence& module : modules_) {
      // A name such as hdf5/1.12-openmpi is built with an MPI, but is none.
      if (RE2::PartialMatch(module.text, *mpi)) hint_mpi_by_name(module.text, module, facts_);
      std::string name;
      std::string version;
      if (!RE2::FullMatch(module.text, *library, &name, &version)) continue;
      facts_.set_if_unknown(name == "ucx" || name == "UCX" ? "ucx.version" : "nccl.version", version, module);
    }
  }

 private:
  static constexpr std::size_t kMostModules = 500;

  std::vector<Evidence> modules_;
  bool listing_ = false;
};

}  // namespace

std::unique_ptr<Dialect> modules_dialect(Facts& facts) {
  return std::make_unique<Modules>(facts);
}

}  // namespace inquest::state
