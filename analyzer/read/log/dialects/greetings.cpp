#include "analyzer/read/log/dialects/dialect.h"

namespace inquest::logs {
namespace {

// The first thing that people run on a new installation. Two runs would have a command between them.
class Greetings {
 public:
  Claim operator()(Line& line, Reports& reports) {
    if (!has<R"((?i)hello\b.*\b0 (out )?of 1\b)">(line.text)) return Claim::none;
    if (last_ && *last_ + 1 == line.origin.line) reports.prove("mpi.alone", true, line);
    last_ = line.origin.line;
    return Claim::none;
  }

 private:
  std::optional<std::uint64_t> last_;
};

}  // namespace

Dialect greetings_dialect() {
  return {
      .triggers = {" 0 of 1", " 0 out of 1"}, .openers = "Hello,? (?:[Ww]orld|from)", .read = Greetings()};
}

}  // namespace inquest::logs
