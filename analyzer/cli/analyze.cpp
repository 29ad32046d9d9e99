#include "analyzer/cli/analyze.h"

#include <fmt/format.h>
#include <malloc.h>
#include <re2/re2.h>
#include <sys/mman.h>
#include <unistd.h>

#include <future>

#include "analyzer/cli/report.h"
#include "analyzer/diagnose/facts/layers.h"
#include "analyzer/read/input_error.h"
#include "analyzer/read/inputs.h"
#include "analyzer/read/log/read_log.h"
#include "analyzer/read/scheduler/find_job.h"
#include "analyzer/report/html.h"
#include "analyzer/report/json.h"
#include "analyzer/report/markdown.h"
#include "analyzer/report/terminal.h"
#include "analyzer/report/text.h"

namespace inquest {
namespace {

// Page faults are a large part of the time. So the heaps grow in long steps, and this thread's first step
// asks for huge pages. If anything is refused, it is only slower.
void reserve_heap() {
  constexpr int kStep = 64 << 20;
  constexpr int kLargestBlock = kStep / 2;
  mallopt(M_TOP_PAD, kStep);
  mallopt(M_MMAP_THRESHOLD, kLargestBlock);
  char* const before = static_cast<char*>(sbrk(0));
  void* volatile block = std::malloc(1 << 20);
  madvise(before, static_cast<char*>(sbrk(0)) - before, MADV_HUGEPAGE);
  std::free(block);
}

FoundJob find_inputs(const std::string& id, const std::vector<std::string>& inputs) {
  for (const std::string& input : inputs) {
    if (std::error_code ignored;
        RE2::FullMatch(input, R"(\d+(_\d+)?(\.\d+)?)") && !std::filesystem::exists(input, ignored))
      throw InputError(input, "there is no such file; for a batch job, write --job " + input);
  }
  FoundJob found = id.empty() ? FoundJob() : find_job(id);
  for (const std::string& note : found.notes) complain(note);
  found.inputs.insert(found.inputs.end(), inputs.begin(), inputs.end());
  return found;
}

Case read_job(const std::string& id, const std::vector<std::string>& inputs, const Catalogue& catalogue) {
  const FoundJob found = find_inputs(id, inputs);
  Case job = read_inputs(found.inputs, catalogue.line_patterns);
  if (!found.accounting.empty())
    read_log_text(found.accounting, kAccountingLog, catalogue.line_patterns, job);
  return job;
}

}  // namespace

Material gather_job(const std::string& id, const std::vector<std::string>& inputs,
                    const Catalogue& catalogue) {
  const FoundJob found = find_inputs(id, inputs);
  Material material = gather_inputs(found.inputs, catalogue.line_patterns);
  if (!found.accounting.empty()) material.logs.push_back({kAccountingLog, found.accounting});
  return material;
}

Catalogue load_catalogue() {
  Catalogue catalogue = Catalogue::load(Catalogue::default_folders());
  for (const std::string& problem : catalogue.problems) complain(problem);
  return catalogue;
}

int analyze(const AnalyzeOptions& options) {
  reserve_heap();
  // Where no thread can be had, it is not done.
  [[maybe_unused]] const auto prepared = std::async(std::launch::async | std::launch::deferred, [] {
    prepare_for_logs();
    layer_of({});
  });
  // This and the diagnosis are never freed: that would take a tenth of the time, and the process is about to
  // end.
  const Catalogue& catalogue = *new Catalogue(load_catalogue());
  if (options.format == "markdown" || options.format == "html") {
    const Report made = make_report(gather_job(options.job, options.inputs, catalogue), catalogue,
                                    options.audience, options.binaries);
    fmt::print("{}", options.format == "html" ? to_html(made) : to_markdown(made));
    std::fflush(stdout);
    show_replacements(made.replacements, options.full);
    return 0;
  }
  Case job = read_job(options.job, options.inputs, catalogue);
  name_frames(options.binaries, job);
  const Diagnosis& diagnosis = *new Diagnosis(diagnose(std::move(job), catalogue));
  const auto print = [](std::string_view text) { fmt::print("{}", text); };
  if (options.format == "json") {
    write_json(diagnosis, print);
  } else {
    print(to_text(diagnosis, options.full ? Detail::full : Detail::brief));
  }
  return 0;
}

}  // namespace inquest
