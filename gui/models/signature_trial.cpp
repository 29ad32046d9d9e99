#include "gui/models/signature_trial.h"

#include <QTemporaryDir>
#include <algorithm>

#include "analyzer/diagnose/authoring/examples.h"
#include "analyzer/read/read_watch.h"
#include "analyzer/triage/entry.h"
#include "gui/models/saving.h"

namespace inquest::gui {
namespace {

std::optional<Row> match_in(const std::string& path, const Signature& draft, const Catalogue& catalogue) {
  try {
    std::vector<std::string> inputs = inputs_of(path);
    const Diagnosis diagnosis = diagnose(read_what_can_be(inputs, catalogue.line_patterns), catalogue);
    const std::vector<Finding>& findings =
        draft.role == Role::harmless ? diagnosis.harmless : diagnosis.findings;
    const auto found = std::ranges::find(findings, &draft, &Finding::signature);
    if (found == findings.end()) return std::nullopt;
    const bool first = found == findings.begin() && draft.role != Role::harmless;
    const QString effect = first                          ? "becomes the verdict"
                           : draft.role == Role::harmless ? "is listed as harmless"
                                                          : "ranks below " + shown(findings[0].signature->id);
    return Row{.cells = {shown(file_name(path)), shown(to_string(found->confidence)), effect},
               .strong = first};
  } catch (const std::runtime_error&) {
    return std::nullopt;  // the inbox says why it cannot be read
  }
}

}  // namespace

Trial try_signature(const std::string& text, const std::string& own,
                    std::vector<std::filesystem::path> folders, std::vector<std::string> cases,
                    Errand& errand) {
  const Catalogue before = Catalogue::load(folders);
  const QTemporaryDir scratch;
  if (!scratch.isValid()) throw std::runtime_error(scratch.errorString().toStdString());
  save_file(scratch.filePath("draft.toml"), text);
  const std::string file = path_of(scratch.filePath("draft.toml"));
  folders.emplace_back(file);
  const Catalogue catalogue = Catalogue::load(folders);

  Trial trial{.matches = {.headings = {"Case", "Confidence", "The draft"}}};
  const auto note = [&](const std::vector<std::string>& problems) {
    for (const std::string& problem : problems) {
      if (problem.starts_with(file + ':'))
        trial.problems.push_back("Line " + shown(problem.substr(file.size() + 1)));
    }
  };
  note(catalogue.problems);
  const auto draft = std::ranges::find(catalogue.signatures, folders.back(), &Signature::file);
  if (draft == catalogue.signatures.end()) return trial;
  if (const Signature* other = before.find(draft->id); other && draft->id != own) {
    trial.problems.push_back("Line 1: this ID is taken by " + shown(other->file.string()));
    return trial;
  }
  trial.id = draft->id;
  note(test_signature(*draft, catalogue).failures);

  const ReadWatch watch([&](const std::string&, std::int64_t) { errand.check(); });
  std::ranges::sort(cases);
  for (const std::string& path : cases) {
    errand.advance(static_cast<std::int64_t>(trial.tried++), std::ssize(cases));
    std::optional<Row> row = match_in(path, *draft, catalogue);
    if (!row) continue;
    row->key = static_cast<int>(trial.paths.size());
    trial.matches.rows.push_back(std::move(*row));
    trial.paths.push_back(path);
  }
  return trial;
}

}  // namespace inquest::gui
