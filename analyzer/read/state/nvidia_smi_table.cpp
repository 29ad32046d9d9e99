// The table of a plain nvidia-smi.

#include <re2/re2.h>

#include "analyzer/read/state/dialect.h"

namespace inquest::state {
namespace {

class NvidiaSmiTable final : public Dialect {
 public:
  using Dialect::Dialect;

  [[nodiscard]] std::vector<std::string_view> triggers() const override { return {"NVIDIA-SMI "}; }

  [[nodiscard]] bool in_block() const override { return in_table_; }

  bool read(const Line& line) override {
    static const LazyRE2 heading = {R"(NVIDIA-SMI \d\S*\s+(?:Driver|KMD) Version: (\d+\.[\d.]*\d))"};
    static const LazyRE2 gpu = {
        R"(\|\s*\d+\s+(\S.*?)\s+(?:On|Off|N/A|ERR!)\s*\|\s*[[:xdigit:]]+:\S+\s+\S+\s*\|\s*(\S+)\s*\|)"};
    std::string text;
    std::string errors;
    if (RE2::PartialMatch(line.text, *heading, &text)) {
      facts_.set("gpu.driver_version", text, {"Driver Version: " + text, line.origin});
      count_ = errors_ = 0;
      return in_table_ = true;
    }
    if (!in_table_ || !(line.text.starts_with('|') || line.text.starts_with("+-") || line.text.empty())) {
      return in_table_ = false;
    }
    if (RE2::FullMatch(line.text, *gpu, &text, &errors)) {
      if (++count_ == 1) facts_.set("gpu.model", text, {"", line.origin});
      if (int count = 0; RE2::FullMatch(errors, R"((\d+))", &count) && (count > 0 || errors_ == 0)) {
        facts_.set("gpu.uncorrected_ecc", errors_ += count, {"", line.origin});
      }
    }
    // Only a table that reaches its second part has shown every GPU.
    if (line.text.starts_with("| Processes:") && count_ > 0)
      facts_.set("gpu.count", count_, {"", line.origin});
    return line.text.find("ERR!") == std::string::npos;
  }

 private:
  bool in_table_ = false;
  std::int64_t count_ = 0;
  std::int64_t errors_ = 0;
};

}  // namespace

std::unique_ptr<Dialect> nvidia_smi_table_dialect(Facts& facts) {
  return std::make_unique<NvidiaSmiTable>(facts);
}

}  // namespace inquest::state
