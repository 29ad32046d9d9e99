#include "analyzer/diagnose/advice.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/diagnose/placeholders.h"

namespace inquest {
namespace {

enum class Standing { applies, may_apply, tried };

std::string text_fact(const Scope& scope, std::string_view name) {
  const Fact* fact = scope.fact(name);
  return fact ? to_string(fact->value) : "";
}

// What the first undecided condition still needs.
std::vector<const FactTest*> open_demands(const Conditions& conditions, const Scope& scope) {
  std::vector<const FactTest*> open;
  const auto undecided = std::ranges::find(conditions, Truth::unknown,
                                           [&](const Condition& condition) { return scope.test(condition); });
  if (undecided == conditions.end()) return open;
  for (const FactTest& demand : undecided->facts) {
    if (!scope.fact(demand.name())) open.push_back(&demand);
  }
  return open;
}

std::string conditional(const std::string& text, const Conditions& when, const Scope& scope) {
  std::vector<std::string> clauses;
  for (const FactTest* demand : open_demands(when, scope)) clauses.push_back(demand->clause());
  return fmt::format("If {}: {}", fmt::join(clauses, " and "), text);
}

bool already_made(const LaunchChange& change, const Scope& scope) {
  Settings environment;
  for (const auto& [name, value] : change.settings) {
    if (const Fact* variable = scope.fact("env." + name)) environment[name] = to_string(variable->value);
  }
  const auto made_in = [&](const Command& command) { return has_change(command, environment, change); };
  return !change.empty() && (made_in({}) || std::ranges::any_of(scope.job().commands, made_in));
}

// A launcher that the evidence does not name is guessed only to write a typical command line.
std::string launcher_for(const Scope& scope, const LaunchChange& change) {
  if (std::string known = text_fact(scope, "job.launcher"); !known.empty()) return known;
  const std::string vendor = text_fact(scope, "mpi.vendor");
  if (const Launch launch(command_of(scope.job())); !launch.launcher.empty()) return launch.kind(vendor);
  const bool has_mca = std::ranges::any_of(
      change.settings, [](const auto& setting) { return setting.first.starts_with("OMPI_MCA_"); });
  if (vendor == "spectrum") return "jsrun";
  if (vendor == "cray") return "srun";
  return vendor == "openmpi" || (vendor.empty() && has_mca) ? "openmpi" : "";
}

LaunchChange filled_in(LaunchChange change, const Match& match) {
  for (auto& [name, value] : change.settings) value = fill_in(value, match, Quoting::prose);
  for (Command* words : {&change.launcher_args, &change.program_args}) {
    for (std::string& word : *words) word = fill_in(word, match, Quoting::prose);
  }
  return change;
}

// Empty if there is no change.
Command launch_with(const LaunchChange& change, const Scope& scope) {
  if (change.empty()) return {};
  return changed_command(command_of(scope.job()), launcher_for(scope, change), change);
}

std::string line_of(const Command& launch, const std::string& otherwise, const Match& match) {
  return launch.empty() ? fill_in(otherwise, match, Quoting::shell) : shell_line(launch);
}

std::optional<std::pair<Standing, Fix>> offer(const Signature::Fix& rule, const Match& match) {
  const Scope& scope = *match.scope;
  const Truth applies = rule.when.empty() ? Truth::yes : scope.test(rule.when);
  if (applies == Truth::no) return std::nullopt;

  const LaunchChange change = filled_in(rule.change, match);
  const Command launch = launch_with(change, scope);
  Fix fix{.text = fill_in(rule.text, match, Quoting::prose),
          .command = line_of(launch, rule.command, match),
          .who = rule.who,
          .tried = already_made(change, scope) || scope.test(rule.tried) == Truth::yes,
          .launch = launch};
  if (applies == Truth::unknown) fix.text = conditional(fix.text, rule.when, scope);
  if (fix.tried) return std::pair(Standing::tried, fix);
  return std::pair(applies == Truth::yes ? Standing::applies : Standing::may_apply, fix);
}

void ask(const Question& question, std::vector<Question>& questions) {
  const auto same = [&](const Question& other) {
    return other.text == question.text || (!other.command.empty() && other.command == question.command);
  };
  if (!question.text.empty() && std::ranges::none_of(questions, same)) questions.push_back(question);
}

void ask_about(const FactKind& kind, const Scope& scope, std::vector<Question>& questions) {
  ask({std::string(kind.question), fill_in(std::string(kind.command), {.scope = &scope}, Quoting::shell)},
      questions);
}

void ask_own_questions(const Match& match, std::vector<Question>& questions) {
  for (const Signature::Ask& own : match.signature->asks) {
    if (!own.when.empty() && match.scope->test(own.when) == Truth::no) continue;
    const Command launch = launch_with(filled_in(own.change, match), *match.scope);
    ask({fill_in(own.text, match, Quoting::prose), line_of(launch, own.command, match)}, questions);
  }
}

// None of a related signature's conditions holds even in part, so any fact in them is worth asking for.
void ask_about_related(const Signature& signature, const Scope& scope, std::vector<Question>& questions) {
  for (const Conditions& conditions : signature.conditions) {
    for (const Condition& condition : conditions) {
      for (const FactTest& demand : condition.facts) {
        if (!scope.fact(demand.name())) ask_about(demand.kind(), scope, questions);
      }
    }
  }
}

}  // namespace

std::vector<Fix> fixes_for(const Match& match, const Catalogue& catalogue) {
  std::vector<std::pair<Standing, Fix>> offers;
  for (const Signature::Fix* rule : catalogue.fixes_of(*match.signature)) {
    if (auto offered = offer(*rule, match)) offers.push_back(std::move(*offered));
  }
  std::ranges::stable_sort(offers, {}, &std::pair<Standing, Fix>::first);
  std::vector<Fix> fixes;
  for (auto& offered : offers) {
    Fix& fix = offered.second;
    const auto same = [&](const Fix& other) {
      return fix.command.empty() ? other.text == fix.text : other.command == fix.command;
    };
    if (std::ranges::none_of(fixes, same)) fixes.push_back(std::move(fix));
  }
  return fixes;
}

std::vector<Question> questions_for(const Match* best, const std::vector<const Signature*>& related,
                                    const Scope& scope) {
  constexpr std::size_t kMostOfRelated = 4;
  std::vector<Question> questions;
  if (best && best->confidence == Confidence::confirmed && best->role == Role::cause) return questions;
  if (best) {
    ask_own_questions(*best, questions);
    for (const Conditions* conditions : {&best->signature->conditions.front(), &best->signature->unless}) {
      for (const FactTest* demand : open_demands(*conditions, scope))
        ask_about(demand->kind(), scope, questions);
    }
  }
  const Case& job = scope.job();
  if (!job.nodes.empty() || job.ran_under_inquest) return questions;

  if (!best || best->role != Role::cause || best->confidence == Confidence::possible) {
    ask({"Send all that the job printed, from the first error on, with the line that launched it."},
        questions);
    for (const char* name : {"mpi.vendor", "mpi.version"}) {
      if (!scope.fact(name)) ask_about(*find_fact_kind(name), scope, questions);
    }
  }
  const std::size_t limit = questions.size() + kMostOfRelated;
  for (const Signature* signature : related) {
    // Beside a finding, another signature's own questions would read as if they were about it.
    if (!best) ask_own_questions({.signature = signature, .scope = &scope}, questions);
    ask_about_related(*signature, scope, questions);
  }
  questions.resize(std::min(questions.size(), limit));

  const Command& command = command_of(job);
  const std::string launch =
      command.empty() ? changed_launch({}, launcher_for(scope, {}), {}) : shell_line(command);
  ask({"Run the job under Inquest, which records stacks with lines and where each buffer lives.",
       fmt::format("inquest run -- {}{}", !command.empty() && as_assignment(command[0]) ? "env " : "",
                   launch)},
      questions);
  return questions;
}

}  // namespace inquest
