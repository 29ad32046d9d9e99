#include "analyzer/diagnose/matching.h"

#include <algorithm>
#include <set>
#include <tuple>

namespace inquest {
namespace {

std::optional<Match> match_in(const Signature& signature, const Scope& scope) {
  for (std::size_t level = 0; level < signature.conditions.size(); ++level) {
    const Condition* best = nullptr;
    for (const Condition& condition : signature.conditions.at(level)) {
      if ((!best || condition.terms() > best->terms()) && scope.test(condition) == Truth::yes)
        best = &condition;
    }
    if (!best) continue;
    const bool doubted = Confidence(level) == Confidence::likely && scope.test(signature.doubt) == Truth::yes;
    const Confidence confidence = doubted ? Confidence::possible : Confidence(level);
    return Match{&signature, signature.role, confidence, best->terms(), &scope, scope.prove(*best)};
  }
  return std::nullopt;
}

// One match for each scope in which the signature holds.
void match_everywhere(const Signature& signature, const std::vector<Scope>& scopes,
                      std::vector<std::vector<Match>>& by_scope) {
  std::set<int> vetoed_runs;
  std::vector<std::pair<std::size_t, Match>> found;
  for (std::size_t index = 0; index < scopes.size(); ++index) {
    auto match = match_in(signature, scopes[index]);
    if (!match) continue;
    if (scopes[index].test(signature.unless) == Truth::yes) {
      vetoed_runs.insert(scopes[index].run());
    } else {
      found.emplace_back(index, std::move(*match));
    }
  }
  for (auto& [index, match] : found) {
    // Output without an owner may be the vetoed process's.
    if (match.proof.own || !vetoed_runs.contains(match.scope->run()))
      by_scope[index].push_back(std::move(match));
  }
}

bool follows(const Match& later, const Match& earlier) {
  return earlier.signature->role == Role::cause && earlier.signature->cause != later.signature->cause &&
         earlier.confidence <= std::min(later.confidence, Confidence::likely) &&
         earlier.proof.first_message && earlier.proof.first_message < later.proof.first_message;
}

bool supersedes(const Match& special, const Match& general, const Catalogue& catalogue) {
  return special.confidence <= general.confidence &&
         std::ranges::any_of(special.signature->supersedes,
                             [&](const std::string& id) { return catalogue.find(id) == general.signature; });
}

// Whether a guess rests on a warning, on news of a way round, on a frame's names, or on an echo of
// the job's settings or command.
bool rests_on_remark(const Match& guess) {
  static const RE2 remark(
      R"(^\W*(WARNING|[Ww]arning|NOTE|[Nn]ote)\b|\wWarning: |^\[W|[Ff]all(ing|s)? ?back|will not be used|)"
      R"(Program hit |Configure options|PETSC ERROR: (-\w|or try |#\d)|)"
      R"(^#\d+ |\[0x[0-9a-f]+\]$|CalledProcessError: |Aborted \(core dumped\) )");
  return !guess.proof.evidence.empty() && RE2::PartialMatch(guess.proof.evidence[0].text, remark);
}

// Whether a guess rests on a message that is known to do no harm.
bool is_dismissed(const Match& guess, const Match& other, const Catalogue& catalogue) {
  if (other.role != Role::harmless || guess.proof.evidence.empty()) return false;
  const auto knows = [&](LinePatterns::Id id) {
    return RE2::PartialMatch(guess.proof.evidence[0].text, catalogue.line_patterns.regex(id));
  };
  for (const Conditions& conditions : other.signature->conditions) {
    for (const Condition& condition : conditions) {
      for (const Condition::AnyOf& patterns : condition.lines) {
        if (std::ranges::any_of(patterns, knows)) return true;
      }
    }
  }
  return false;
}

// A symptom that is sure says more than a cause that is only worth checking, unless it tells no more than
// how a process ended, which its negative priority marks.
Role standing_of(const Match& match) {
  const bool telling = match.confidence != Confidence::possible && match.signature->priority >= 0;
  return match.role == Role::symptom && telling ? Role::cause : match.role;
}

auto order_of(const Match& match) {
  const Process* process = match.scope->process();
  const bool timed = match.proof.own && process && process->ended_at;
  const bool sure = match.confidence != Confidence::possible;
  return std::tuple(standing_of(match), !sure, match.role, match.confidence, timed ? match.scope->group() : 0,
                    -match.signature->priority, -match.terms, std::string_view(match.signature->id));
}

}  // namespace

std::vector<Match> match_signatures(const std::vector<Scope>& scopes, const Catalogue& catalogue) {
  std::vector<std::vector<Match>> by_scope(scopes.size());
  // Doctor's probe is a correct program.
  const bool is_probe = scopes.front().fact("job.doctor") != nullptr;
  for (const Signature& signature : catalogue.signatures) {
    if (!is_probe || signature.cause != "mpi-misuse") match_everywhere(signature, scopes, by_scope);
  }

  std::vector<Match> all;
  for (std::vector<Match>& matches : by_scope) {
    for (Match& match : matches) {
      const auto caused = [&](const Match& earlier) {
        return follows(match, earlier) && !supersedes(match, earlier, catalogue);
      };
      if (match.role == Role::cause && std::ranges::any_of(matches, caused)) match.role = Role::fallout;
    }
    all.insert(all.end(), std::move_iterator(matches.begin()), std::move_iterator(matches.end()));
  }
  std::ranges::stable_sort(all, {}, order_of);

  std::vector<Match> merged;
  for (Match& match : all) {
    auto best = std::ranges::find(merged, match.signature, &Match::signature);
    if (best == merged.end()) best = merged.insert(best, match);
    if (match.proof.own && match.role == best->role && match.scope->run() == best->scope->run()) {
      best->processes.insert(best->processes.end(), match.scope->processes().begin(),
                             match.scope->processes().end());
    }
  }
  std::vector<Match> kept;
  for (const Match& match : merged) {
    // Of two that supersede each other, the better stays.
    const auto explains = [&](const Match& other) {
      return supersedes(other, match, catalogue) && (&other < &match || !supersedes(match, other, catalogue));
    };
    const auto dismisses = [&](const Match& other) { return is_dismissed(match, other, catalogue); };
    if (match.signature->guess &&
        (!kept.empty() || rests_on_remark(match) || std::ranges::any_of(merged, dismisses)))
      continue;
    if (std::ranges::none_of(merged, explains)) kept.push_back(match);
  }
  return kept;
}

}  // namespace inquest
