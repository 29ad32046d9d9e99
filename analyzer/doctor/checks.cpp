#include "analyzer/doctor/checks.h"

#include <algorithm>
#include <map>

namespace inquest::doctor {
namespace {

// Ranks that are diagnosed together.
struct Alike {
  std::vector<Observation> observations;
  std::vector<Result*> results;
};

void judge(const char* name, Outcome outcome, const Alike& alike, const Catalogue& catalogue,
           Examination& examination) {
  Diagnosis diagnosis = diagnose_observations(alike.observations, examination, catalogue);
  std::vector<Result*> affected = alike.results;
  if (outcome == Outcome::passed) {
    affected.clear();
    for (const Finding& finding : diagnosis.findings) {
      for (const std::size_t process : finding.processes) affected.push_back(alike.results[process]);
    }
    outcome = Outcome::warning;
  }
  if (affected.empty()) return;
  for (Result* result : affected) {
    result->outcome = outcome;
    result->problem = examination.problems.size();
  }
  examination.problems.push_back({outcome, name, std::move(diagnosis)});
}

void add_rows(const char* name, const std::map<const Rank*, Result>& results, Examination& examination) {
  std::map<std::string, std::vector<Check>> by_host;
  for (const auto& entry : results) {
    const Rank& rank = *entry.first;
    const Result& result = entry.second;
    std::vector<Check>& rows = by_host[rank.host];
    auto row = std::ranges::find_if(rows, [&](const Check& known) {
      return known.result.problem == result.problem && known.result.detail == result.detail;
    });
    if (row == rows.end()) row = rows.insert(row, {name, rank.host, {}, result});
    if (const auto number = rank.number(Key::rank)) row->ranks.push_back(static_cast<int>(*number));
  }
  for (auto& [host, rows] : by_host) {
    if (rows.size() == 1) rows[0].ranks.clear();
    examination.checks.insert(examination.checks.end(), rows.begin(), rows.end());
  }
}

}  // namespace

void make_checks(std::span<const NodeCheck> checks, const Surroundings& around, const Catalogue& catalogue,
                 Examination& examination) {
  for (const NodeCheck& check : checks) {
    std::map<const Rank*, Result> results;
    std::map<std::pair<Outcome, std::string>, Alike> groups;
    for (const Rank& rank : around.answers.ranks) {
      auto reading = check.read(rank, around);
      if (!reading) continue;
      Result& result = results[&rank] = {.outcome = reading->outcome, .detail = reading->text};
      if (reading->facts.all().empty()) continue;
      Alike& alike = groups[{reading->outcome, reading->outcome == Outcome::passed ? "" : reading->text}];
      alike.observations.push_back({&rank, std::move(reading->facts), std::move(reading->messages)});
      alike.results.push_back(&result);
    }
    for (const auto& [key, alike] : groups) judge(check.name, key.first, alike, catalogue, examination);
    add_rows(check.name, results, examination);
  }
}

}  // namespace inquest::doctor
