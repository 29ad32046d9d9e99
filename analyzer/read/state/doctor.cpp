// The line that `inquest doctor` adds to the output of a launch that failed.

#include <re2/re2.h>

#include "analyzer/read/state/dialect.h"

namespace inquest::state {
namespace {

class Doctor final : public Dialect {
 public:
  using Dialect::Dialect;

  [[nodiscard]] std::vector<std::string_view> triggers() const override { return {"inquest doctor: "}; }

  bool read(const Line& line) override {
    static const LazyRE2 testing = {
        R"(inquest doctor: the probe was testing (?:the installation|((MPI_\w+) of .+ from (host|pinned|managed|)"
        R"(device) to (host|pinned|managed|device) memory, (between nodes|within a node))))"};
    Evidence evidence{.origin = line.origin, .label = "transfer"};
    std::string call;
    std::string from;
    std::string to;
    std::string where;
    if (!RE2::FullMatch(line.text, *testing, &evidence.text, &call, &from, &to, &where)) return false;
    facts_.set("job.doctor", true);
    if (call.empty()) return true;
    facts_.set("transfer.call", call, evidence);
    facts_.set("transfer.from", from, evidence);
    facts_.set("transfer.to", to, evidence);
    facts_.set("transfer.between_nodes", where == "between nodes", evidence);
    return true;
  }
};

}  // namespace

std::unique_ptr<Dialect> doctor_dialect(Facts& facts) {
  return std::make_unique<Doctor>(facts);
}

}  // namespace inquest::state
