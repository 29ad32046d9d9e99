// ucx_info -v and -d.

#include <re2/re2.h>

#include "analyzer/read/state/dialect.h"

namespace inquest::state {
namespace {

class UcxInfo final : public Dialect {
 public:
  using Dialect::Dialect;

  [[nodiscard]] std::vector<std::string_view> triggers() const override {
    return {"# Version 1.",        "# Library version: ", "# UCT version=",
            "# Configured with: ", "Transport: ",         "Memory domain: "};
  }

  bool read(const Line& line) override {
    static const LazyRE2 version = {R"(^# (?:Version |Library version: |UCT version=)(1\.\d+\.\d+))"};
    static const LazyRE2 device = {R"((?:#\s*)?(?:Transport|Memory domain): (?:(cuda|gdr)_)?\w+)"};
    std::string found;
    if (RE2::PartialMatch(line.text, *version, &found)) {
      version_ = {found, line.origin};
      // "# Version" alone could be any script's comment.
      if (line.text.starts_with("# Version")) return false;
    } else if (line.text.starts_with("# Configured with: ")) {
      read_configure(line);
    } else if (RE2::FullMatch(line.text, *device, &found)) {
      // A node without a GPU lists no CUDA transport whatever the build, so their absence proves nothing.
      if (!found.empty()) facts_.set("ucx.gpu_built", true, line.evidence());
    } else {
      return false;
    }
    if (!version_.text.empty()) facts_.set("ucx.version", version_.text, {"", version_.origin});
    return true;
  }

 private:
  void read_configure(const Line& line) {
    static const LazyRE2 option = {R"(.*(--with(?:out)?-cuda(?:=\S*)?)(?:\s.*)?)"};
    std::string given;
    if (!RE2::FullMatch(line.text, *option, &given)) return;
    const bool built = !given.starts_with("--without") && given != "--with-cuda=no";
    facts_.set("ucx.gpu_built", built, {"configured with " + given, line.origin, "UCX"});
  }

  Evidence version_;
};

}  // namespace

std::unique_ptr<Dialect> ucx_info_dialect(Facts& facts) {
  return std::make_unique<UcxInfo>(facts);
}

}  // namespace inquest::state
