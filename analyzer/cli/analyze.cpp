#include "analyzer/cli/analyze.h"

#include <fmt/format.h>

#include "analyzer/cli/report.h"
#include "analyzer/read/inputs.h"
#include "analyzer/report/html.h"
#include "analyzer/report/json.h"
#include "analyzer/report/markdown.h"
#include "analyzer/report/terminal.h"
#include "analyzer/report/text.h"

namespace inquest {

Catalogue load_catalogue() {
  Catalogue catalogue = Catalogue::load(Catalogue::default_folders());
  for (const std::string& problem : catalogue.problems)
    fmt::print(stderr, "inquest: {}\n", printable(problem));
  return catalogue;
}

int analyze(const AnalyzeOptions& options) {
  const Catalogue catalogue = load_catalogue();
  if (options.format == "markdown" || options.format == "html") {
    const Report made = make_report(gather_inputs(options.inputs, catalogue.line_patterns), catalogue,
                                    options.audience, options.binaries);
    fmt::print("{}", options.format == "html" ? to_html(made) : to_markdown(made));
    std::fflush(stdout);
    show_replacements(made.replacements, options.full);
    return 0;
  }
  Case job = read_inputs(options.inputs, catalogue.line_patterns);
  name_frames(options.binaries, job);
  const Diagnosis diagnosis = diagnose(std::move(job), catalogue);
  fmt::print("{}", options.format == "json"
                       ? to_json(diagnosis)
                       : to_text(diagnosis, options.full ? Detail::full : Detail::brief));
  return 0;
}

}  // namespace inquest
