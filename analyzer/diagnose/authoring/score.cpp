#include "analyzer/diagnose/authoring/score.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <fstream>

#include "analyzer/diagnose/diagnosis.h"
#include "analyzer/read/input_error.h"
#include "analyzer/read/inputs.h"

namespace inquest {
namespace {

namespace fs = std::filesystem;
using Texts = std::vector<std::string>;

constexpr std::size_t kFindingsWithFixes = 3;

struct Label {
  Texts causes;  // the right one, then others that the log would justify
  Texts functions;
  Texts fixes;
};

Label read_label(const fs::path& file) {
  try {
    const auto json = nlohmann::json::parse(std::ifstream(file));
    Label label{json.value("also_ok", Texts()), json.value("functions", Texts()),
                json.value("fix_any", Texts())};
    label.causes.insert(label.causes.begin(), json.at("cause"));
    return label;
  } catch (const nlohmann::json::exception& error) {
    throw InputError(file.string(), error.what());
  }
}

std::vector<fs::path> reports_in(const fs::path& folder) {
  if (fs::exists(folder / "case.json")) return {folder};
  std::vector<fs::path> reports;
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(folder, error)) {
    if (fs::exists(entry.path() / "case.json")) reports.push_back(entry.path());
  }
  if (reports.empty())
    throw InputError(folder.string(), error ? error.message() : "no folder in it has a case.json");
  std::ranges::sort(reports);
  return reports;
}

// A label gives a function without its namespace, arguments or Fortran underscore.
bool was_read(const std::string& function, const Case& job) {
  const RE2 name(R"((^|\W))" + RE2::QuoteMeta(function) + R"(_?($|\W))");
  const auto has = [&](const std::shared_ptr<const Stack>& stack) {
    return stack && std::ranges::any_of(
                        *stack, [&](const Frame& frame) { return RE2::PartialMatch(frame.function, name); });
  };
  return std::ranges::any_of(job.processes, [&](const Process& process) {
    return has(process.stack) || std::ranges::any_of(process.other_threads, has, &Thread::stack);
  });
}

bool offers_any(const Texts& known, const std::vector<Finding>& findings) {
  std::string offered;
  for (const Finding& finding : std::span(findings).first(std::min(findings.size(), kFindingsWithFixes))) {
    for (const Fix& fix : finding.fixes) offered += fix.text + '\n' + fix.command + '\n';
  }
  return std::ranges::any_of(known, [&](const auto& fix) { return offered.find(fix) != std::string::npos; });
}

void score_report(const fs::path& report, const Catalogue& catalogue, Score& score) {
  const Label label = read_label(report / "case.json");
  const Diagnosis diagnosis = diagnose(read_inputs({report / "log.txt"}, catalogue.line_patterns), catalogue);
  const auto miss = [&](const std::string& what) { score.misses.push_back(report.string() + ": " + what); };

  const Finding* first = diagnosis.findings.empty() ? nullptr : diagnosis.findings.data();
  const bool right = std::ranges::count(label.causes, first ? first->signature->cause : "none") > 0;
  const bool sure = first && first->confidence != Confidence::possible;
  const std::string answer = first ? fmt::format("{} ({}, {})", first->signature->cause, first->signature->id,
                                                 to_string(first->confidence))
                                   : "no finding";
  score.right.add(right);
  score.sure.add(sure);
  if (sure) score.sure_right.add(right);
  if (!right) {
    miss(fmt::format("{}: {}, not {}", sure ? "sure and wrong" : "wrong", answer,
                     fmt::join(label.causes, " or ")));
  } else if (first && !sure) {
    miss("right but unsure: " + answer);
  }
  for (const std::string& function : label.functions) {
    const bool read = was_read(function, diagnosis.job);
    score.frames.add(read);
    if (!read) miss("frame not read: " + function);
  }
  if (label.fixes.empty()) return;
  const bool offered = offers_any(label.fixes, diagnosis.findings);
  score.fixes.add(offered);
  if (!offered) miss(fmt::format("fix not offered: {}", fmt::join(label.fixes, " or ")));
}

}  // namespace

Score score_reports(const std::vector<fs::path>& folders, const Catalogue& catalogue) {
  Score score;
  for (const fs::path& folder : folders) {
    for (const fs::path& report : reports_in(folder)) score_report(report, catalogue, score);
  }
  return score;
}

}  // namespace inquest
