#include <algorithm>

#include "analyzer/diagnose/advice.h"
#include "analyzer/diagnose/diagnosis.h"
#include "analyzer/diagnose/facts/derive.h"
#include "analyzer/diagnose/facts/first_failure.h"
#include "analyzer/diagnose/fingerprint.h"
#include "analyzer/diagnose/groups.h"
#include "analyzer/diagnose/placeholders.h"
#include "analyzer/diagnose/related.h"

namespace inquest {

std::vector<int> Diagnosis::ranks_of(const std::vector<std::size_t>& processes) const {
  std::vector<int> ranks;
  for (const std::size_t index : processes) {
    if (const auto rank = job.processes[index].id.rank) ranks.push_back(*rank);
  }
  std::ranges::sort(ranks);
  ranks.erase(std::ranges::unique(ranks).begin(), ranks.end());
  return ranks;
}

Diagnosis diagnose(Case job, const Catalogue& catalogue) {
  derive_facts(job);
  Diagnosis diagnosis{.job = std::move(job)};
  diagnosis.census = take_census(diagnosis.job);
  diagnosis.groups = group_processes(diagnosis.job);
  const Process* first = diagnosis.groups.empty() ? nullptr : &diagnosis.first_of(diagnosis.groups[0]);
  diagnosis.odd_nodes =
      find_odd_nodes(diagnosis.job, first && failed_by_itself(*first) ? first->id.host : "");

  const std::vector<Scope> scopes = Scope::all_of(diagnosis.job, diagnosis.groups, catalogue);
  const std::vector<Match> matches = match_signatures(scopes, catalogue);
  for (const Match& match : matches) {
    (match.role == Role::harmless ? diagnosis.harmless : diagnosis.findings)
        .push_back({.signature = match.signature,
                    .role = match.role,
                    .confidence = match.confidence,
                    .title = fill_in(match.signature->title_template, match, Quoting::prose),
                    .processes = match.processes,
                    .evidence = match.proof.evidence,
                    .fixes = fixes_for(match, catalogue)});
  }
  const Match* best = diagnosis.findings.empty() ? nullptr : matches.data();
  // Words are a last resort, which a record does not need.
  if (diagnosis.job.nodes.empty()) diagnosis.related = related_to(diagnosis, catalogue);
  diagnosis.ask_for = questions_for(best, diagnosis.related, best ? *best->scope : scopes.front());
  diagnosis.fingerprint = fingerprint_of(diagnosis);
  return diagnosis;
}

}  // namespace inquest
