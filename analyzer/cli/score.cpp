#include "analyzer/cli/score.h"

#include <fmt/format.h>

#include "analyzer/cli/analyze.h"
#include "analyzer/diagnose/authoring/score.h"
#include "analyzer/report/terminal.h"

namespace inquest {

int score(const ScoreOptions& options) {
  const Score result = score_reports(options.folders, load_catalogue());
  if (options.verbose) {
    for (const std::string& miss : result.misses) fmt::print("{}\n", printable(miss));
  }
  for (const auto& [name, share] : {std::pair("Causes right", result.right),
                                    {"Likely or confirmed", result.sure},
                                    {"  of those, right", result.sure_right},
                                    {"Listed frames read", result.frames},
                                    {"Known fix offered", result.fixes}}) {
    const std::string percent =
        share.total > 0 ? fmt::format("{:.1f}%", 100.0 * share.count / share.total) : "-";
    fmt::print("{:<20} {:>6}  {} of {}\n", name, percent, share.count, share.total);
  }
  return 0;
}

}  // namespace inquest
