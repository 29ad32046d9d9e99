#include "analyzer/report/report.h"

#include <fmt/format.h>

#include <map>

#include "analyzer/report/phrases.h"
#include "analyzer/report/redact/redact.h"
#include "analyzer/report/thinning.h"

namespace inquest {
namespace {

Case case_of(const Material& material, const Catalogue& catalogue, const Binaries& binaries) {
  Case job;
  read_material(material, catalogue.line_patterns, job);
  name_frames(binaries, job);
  return job;
}

std::string verdict_of(const Diagnosis& diagnosis) {
  if (diagnosis.findings.empty()) return "no finding, with fingerprint " + diagnosis.fingerprint;
  const Finding& best = diagnosis.findings[0];
  return fmt::format("{} ({}), with fingerprint {}", best.signature->id, to_string(best.confidence),
                     diagnosis.fingerprint);
}

// A redacted list of hosts no longer shows which are missing.
void name_silent_nodes(const Diagnosis& diagnosis, store::Record& record) {
  if (!diagnosis.job.silent_hosts.empty()) return;
  for (const std::string& host : diagnosis.census.silent)
    record.nodes.push_back(
        {.id = record.nodes.back().id + 1, .host = host, .reason = "silent", .complete = 1});
}

}  // namespace

std::string Report::redaction_note() const {
  std::map<Private, int> counts;
  for (const Replacement& replacement : replacements) ++counts[replacement.kind];
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [kind, count] : counts) parts.push_back(counted(count, to_string(kind)));
  if (parts.empty()) parts.emplace_back("nothing");
  return fmt::format("Redacted for {}: {} replaced.",
                     audience == Audience::site ? "the site, with names kept" : "the public",
                     fmt::join(parts, ", "));
}

Redactor redactor_for(Audience audience, const Catalogue& catalogue) {
  Redactor redactor(audience);
  for (const Signature& signature : catalogue.signatures)
    redactor.common(signature.title + ' ' + signature.explain + ' ' + signature.not_proven);
  return redactor;
}

Report make_report(Material material, const Catalogue& catalogue, Audience audience,
                   const Binaries& binaries) {
  Redactor redactor = redactor_for(audience, catalogue);
  std::string verdict;
  {
    const Diagnosis original = diagnose(case_of(material, catalogue, binaries), catalogue);
    verdict = verdict_of(original);
    const std::size_t thinned = thin(material.record, original);
    name_silent_nodes(original, material.record);
    redact(material, original.job, redactor);
    if (thinned > 0) {
      material.warnings.push_back(fmt::format(
          "To save space, {} processes keep only their latest calls and the memory that those touch",
          thinned));
    }
  }
  Case job = case_of(material, catalogue, binaries);
  if (!binaries.files.empty() || !binaries.sysroot.empty()) redact_frames(job, redactor);
  Diagnosis diagnosis = diagnose(std::move(job), catalogue);
  if (verdict_of(diagnosis) != verdict) {
    material.warnings.push_back("Before redaction the verdict was " + verdict);
    diagnosis.job.warnings.push_back(material.warnings.back());
  }
  return {std::move(material), std::move(diagnosis), audience, redactor.replacements()};
}

}  // namespace inquest
