// ompi_info, parsable or plain, whole or through grep.

#include <fmt/format.h>
#include <re2/re2.h>

#include "analyzer/read/state/dialect.h"
#include "analyzer/read/state/gpu_support.h"
#include "analyzer/read/state/mpi_identity.h"

namespace inquest::state {
namespace {

class OmpiInfo final : public Dialect {
 public:
  using Dialect::Dialect;

  [[nodiscard]] std::vector<std::string_view> triggers() const override {
    return {"mca:",
            "ompi:version:",
            "package:",
            "path:prefix:",
            "config:cli:",
            "MCA ",
            "Open MPI: ",
            "Spectrum MPI: ",
            "Package: ",
            "Prefix: ",
            "Configure command line:"};
  }

  [[nodiscard]] bool in_block() const override { return help_lines_ > 0; }

  bool read(const Line& line) override {
    if (line.text.starts_with("mca:")) return read_parsable(line);
    if (line.text.starts_with("MCA ")) return read_plain(line);
    if (in_block()) return read_help(line);
    return read_heading(line);
  }

  void finish() override {
    if (!seen_) return;
    const Evidence evidence = version_.text.empty() ? *seen_ : version_;
    if (!hint_mpi(spectrum_ ? "spectrum" : "openmpi", "", evidence, facts_)) return;
    if (!version_.text.empty()) facts_.set("mpi.version", version_.text, {"", version_.origin});
    // Spectrum MPI's own switch is an option of its launcher.
    if (spectrum_) return;
    if (!support_.built && has_cuda_component_) support_.built = true;
    // Off is the default only in a build without CUDA.
    if (!support_.built && support_.enabled == false && source_ == "default") support_.built = false;
    if (!support_.built && support_.enabled == true) support_.built = true;
    if (!accelerator_.empty()) {
      support_.enabled = false;
      support_.setting = "accelerator=" + accelerator_;
    } else if (support_.enabled == false) {
      support_.setting = "opal_cuda_support=0" + where_set();
    }
    note_gpu_support(support_, support_origin_, facts_, facts_);
  }

 private:
  // Undoing a mail's line breaks may have joined these lines, so each is looked for after a space too.
  bool read_heading(const Line& line) {
    static const LazyRE2 version = {
        R"((?:(?:^| )ompi:version:full:|^Open MPI: |^Spectrum MPI: ) *(\d+\.\d+[\w.]*)(?:$| \w+:))"};
    static const LazyRE2 prefix = {R"((?:(?:^| )path:prefix:|^Prefix: ) *(/\S*))"};
    static const LazyRE2 package = {R"(^(?:package:|Package: ).*(Open ?MPI|Spectrum MPI))"};
    const bool has_version = RE2::PartialMatch(line.text, *version, &version_.text);
    if (has_version) version_.origin = line.origin;
    if (has_version || RE2::PartialMatch(line.text, *package)) {
      spectrum_ |= line.text.find("Spectrum MPI") != std::string::npos;
      seen_ = line.evidence();
      return true;
    }
    return seen_ &&
           (RE2::PartialMatch(line.text, *prefix, &prefix_) || line.text.starts_with("config:cli:") ||
            line.text.starts_with("Configure command line:"));
  }

  bool read_parsable(const Line& line) {
    static const LazyRE2 parameter = {R"re(mca:\w+:base:param:(\w+):(value|source):"?(.*?)"?)re"};
    // "mca: base: components_open: …" is the verbose output of a job.
    if (line.text.starts_with("mca: ")) return false;
    // A full listing has some 8,000 lines, few of which are worth a regular expression.
    if (line.text.find("cuda") == std::string::npos && line.text.find("accelerator") == std::string::npos)
      return true;
    std::string name;
    std::string field;
    std::string value;
    if (line.text.starts_with("mca:accelerator:cuda:version:")) note_cuda_component(line);
    if (RE2::FullMatch(line.text, *parameter, &name, &field, &value)) note(name, field, value, line);
    return true;
  }

  bool read_plain(const Line& line) {
    static const LazyRE2 entry = {
        R"(MCA [\w ()-]+: (?:(parameter|informational|performance) "|---|\w+ \(MCA v))"};
    std::string kind;
    if (!RE2::PartialMatch(line.text, *entry, &kind)) return false;
    if (line.text.starts_with("MCA accelerator: cuda ")) note_cuda_component(line);
    help_lines_ = kind.empty() ? 0 : kHelpLines;
    parameter_ = line.text;
    read_parameter(line);
    return true;
  }

  // In a terminal the parameter's own line is wrapped too.
  void read_parameter(const Line& line) {
    static const LazyRE2 whole = {R"re("(\w+)" \(current value: "(.*?)", data source: (.*?), level)re"};
    std::string name;
    std::string value;
    std::string source;
    if (!RE2::PartialMatch(parameter_, *whole, &name, &value, &source)) return;
    note(name, "value", value, line);
    note(name, "source", source, line);
    parameter_.clear();
  }

  // Indentation may be lost, so a help text is taken to end where anything like a job's output starts.
  bool read_help(const Line& line) {
    static const LazyRE2 output = {R"(^([\[$#*=]|-----|\S+: |\S+ (ERROR|WARN))|\w@\w|signal \d)"};
    --help_lines_;
    if (!parameter_.empty()) {
      (parameter_ += ' ') += line.text;
      read_parameter(line);
    }
    const bool rest_of_parameter = line.text.find("type: ") != std::string::npos ||
                                   line.text.starts_with("source: ") || line.text.starts_with("level: ");
    if (line.text.empty() || (!rest_of_parameter && RE2::PartialMatch(line.text, *output))) {
      help_lines_ = 0;
      return false;
    }
    if (line.text.starts_with("Valid values:")) help_lines_ = 0;
    return true;
  }

  void note_cuda_component(const Line& line) {
    has_cuda_component_ = true;
    if (!seen_) seen_ = line.evidence();
    if (!support_origin_.source) support_origin_ = line.origin;
  }

  void note(const std::string& name, const std::string& field, const std::string& value, const Line& line) {
    if (name == "accelerator" && field == "value" && excludes_cuda(value)) accelerator_ = value;
    if (!name.ends_with("_cuda_support")) return;
    if (!seen_) seen_ = line.evidence();
    const bool of_build = name.ends_with("built_with_cuda_support");
    if (field == "source") {
      if (!of_build) source_ = value;
      return;
    }
    (of_build ? support_.built : support_.enabled) = as_flag(value);
    support_origin_ = line.origin;
  }

  [[nodiscard]] std::string where_set() const {
    static const LazyRE2 in_file = {R"(file \((.*?)(?::\d+)?\))"};
    std::string file;
    if (!RE2::FullMatch(source_, *in_file, &file))
      return source_.empty() ? "" : fmt::format(" ({})", source_);
    if (!prefix_.empty() && file.starts_with(prefix_ + '/')) file.erase(0, prefix_.size() + 1);
    return fmt::format(" ({})", file);
  }

  static constexpr int kHelpLines = 24;

  std::optional<Evidence> seen_;  // a line that only ompi_info prints
  Evidence version_;
  bool spectrum_ = false;
  std::string prefix_;
  GpuSupport support_;
  Origin support_origin_;
  std::string source_;  // of opal_cuda_support
  std::string accelerator_;
  bool has_cuda_component_ = false;
  std::string parameter_;  // so far, until it has been read
  int help_lines_ = 0;     // how many more may follow
};

}  // namespace

std::unique_ptr<Dialect> ompi_info_dialect(Facts& facts) {
  return std::make_unique<OmpiInfo>(facts);
}

}  // namespace inquest::state
