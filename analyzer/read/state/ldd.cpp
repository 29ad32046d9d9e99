// The output of ldd.

#include <re2/re2.h>

#include "analyzer/read/state/dialect.h"
#include "analyzer/read/state/libraries.h"

namespace inquest::state {
namespace {

class Ldd final : public Dialect {
 public:
  using Dialect::Dialect;

  [[nodiscard]] std::vector<std::string_view> triggers() const override { return {" => /"}; }

  bool read(const Line& line) override {
    static const LazyRE2 entry = {R"((?:^|\s)lib\S+\.so\S* => (/\S+))"};
    re2::StringPiece rest(line.text);
    for (std::string path; RE2::FindAndConsume(&rest, *entry, &path);)
      note_library(path, line.origin, facts_);
    // A signature may look for two MPIs among these lines.
    return false;
  }
};

}  // namespace

std::unique_ptr<Dialect> ldd_dialect(Facts& facts) {
  return std::make_unique<Ldd>(facts);
}

}  // namespace inquest::state
