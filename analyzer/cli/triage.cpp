#include "analyzer/cli/triage.h"

#include <fmt/format.h>
#include <unistd.h>

#include "analyzer/cli/analyze.h"
#include "analyzer/triage/formats.h"

namespace inquest {

int triage(const TriageOptions& options) {
  const std::vector<std::string> paths = list_jobs(options.folders);
  const Catalogue catalogue = load_catalogue();
  const bool is_watched = isatty(STDERR_FILENO) != 0;
  const Queue queue = sort_entries(read_entries(paths, catalogue, [&](std::size_t done) {
    if (is_watched) fmt::print(stderr, "\rRead {} of {}", done, paths.size());
  }));
  if (is_watched) std::fputs("\r\033[K", stderr);
  fmt::print("{}", options.format == "json"  ? to_json(queue)
                   : options.format == "csv" ? to_csv(queue)
                                             : to_text(queue));
  return 0;
}

}  // namespace inquest
