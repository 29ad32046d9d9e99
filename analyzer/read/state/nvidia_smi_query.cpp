// nvidia-smi -q, with or without -x. The XML is read by the line, as the text is, since a paste is often cut
// off.

#include <re2/re2.h>

#include "analyzer/case/ascii.h"
#include "analyzer/read/state/dialect.h"

namespace inquest::state {
namespace {

class NvidiaSmiQuery final : public Dialect {
 public:
  using Dialect::Dialect;

  [[nodiscard]] std::vector<std::string_view> triggers() const override {
    return {"NVSMI LOG", "<nvidia_smi_log>"};
  }

  [[nodiscard]] bool in_block() const override { return in_log_; }

  bool read(const Line& line) override {
    static const LazyRE2 text_entry = {
        R"(([A-Za-z][\w ./()-]{0,50}?)(?:\s+:(?: +(.*))?)?|GPU [[:xdigit:]:.]+|)"};
    static const LazyRE2 xml_entry = {R"(<(/?\w+)[^>]*>(?:([^<]*)</\w+>)?)"};
    if (line.text.find("=NVSMI LOG=") != std::string::npos || line.text.ends_with("<nvidia_smi_log>")) {
      errors_ = 0;
      return in_log_ = true;
    }
    // The time stamp fills a mail's line, so undoing line breaks may have joined the next one to it.
    static const LazyRE2 joined = {R"(^Timestamp .* Driver Version +: (\S+))"};
    if (std::string version; in_log_ && RE2::PartialMatch(line.text, *joined, &version))
      note("driver_version", version, line);
    std::string key;
    std::string value;
    in_log_ =
        in_log_ &&
        RE2::FullMatch(line.text, line.text.starts_with('<') ? *xml_entry : *text_entry, &key, &value) &&
        key != "/nvidia_smi_log";
    if (!in_log_) return false;
    for (char& letter : key) letter = letter == ' ' ? '_' : lower(letter);
    note(key, value, line);
    // What may be a heading may as well be a short error after the listing; and a lost GPU shows in values.
    return !value.empty() && value != "Unknown Error" && !value.starts_with("GPU ");
  }

 private:
  void note(const std::string& key, const std::string& value, const Line& line) {
    static const LazyRE2 digits = {R"((\d+))"};
    const Evidence evidence{"", line.origin};
    int number = 0;
    const bool is_number = RE2::FullMatch(value, *digits, &number);
    if (key == "volatile" || key == "aggregate") in_volatile_ = key == "volatile";
    if (key == "single_bit" || key == "double_bit") in_double_bit_ = key == "double_bit";
    if (key == "driver_version" && RE2::FullMatch(value, R"(\d+\.[\d.]+)"))
      facts_.set("gpu.driver_version", value, evidence);
    if (key == "attached_gpus" && is_number) facts_.set("gpu.count", number, evidence);
    if (key == "product_name" && !value.empty()) facts_.set_if_unknown("gpu.model", value, evidence);
    // Drivers count by memory for newer GPUs, and by the number of bits for older ones.
    const bool uncorrected = key.find("ram_uncorrectable") == 1 || (in_double_bit_ && key == "total");
    if (in_volatile_ && uncorrected && is_number && (number > 0 || errors_ == 0)) {
      facts_.set("gpu.uncorrected_ecc", errors_ += number, evidence);
    }
  }

  bool in_log_ = false;
  bool in_volatile_ = false;
  bool in_double_bit_ = false;
  std::int64_t errors_ = 0;
};

}  // namespace

std::unique_ptr<Dialect> nvidia_smi_query_dialect(Facts& facts) {
  return std::make_unique<NvidiaSmiQuery>(facts);
}

}  // namespace inquest::state
