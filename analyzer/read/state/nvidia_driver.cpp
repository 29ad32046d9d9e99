// /proc/driver/nvidia/version, and the versions that the kernel module and NCCL announce in logs.

#include <re2/re2.h>

#include "analyzer/read/state/dialect.h"

namespace inquest::state {
namespace {

class NvidiaDriver final : public Dialect {
 public:
  using Dialect::Dialect;

  [[nodiscard]] std::vector<std::string_view> triggers() const override { return {"NVRM", "NCCL version "}; }

  bool read(const Line& line) override {
    static const LazyRE2 module = {
        R"(NVRM(?: version:|: loading) NVIDIA .*Kernel Module(?: for \S+)?\s+(\d+\.[\d.]*\d))"};
    static const LazyRE2 nccl = {R"(NCCL version (\d+\.\d+\.\d+)(?:\+|$))"};
    std::string version;
    if (RE2::PartialMatch(line.text, *module, &version))
      facts_.set("gpu.driver_version", version, line.evidence());
    if (RE2::PartialMatch(line.text, *nccl, &version)) facts_.set("nccl.version", version, line.evidence());
    return false;
  }
};

}  // namespace

std::unique_ptr<Dialect> nvidia_driver_dialect(Facts& facts) {
  return std::make_unique<NvidiaDriver>(facts);
}

}  // namespace inquest::state
