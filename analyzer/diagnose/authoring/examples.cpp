#include "analyzer/diagnose/authoring/examples.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "analyzer/diagnose/catalogue/template_text.h"
#include "analyzer/diagnose/diagnosis.h"
#include "analyzer/read/input_error.h"
#include "analyzer/read/log/read_log.h"

namespace inquest {
namespace {

Diagnosis diagnose_example(const Signature::Example& example, const Catalogue& catalogue) {
  Case job;
  if (!example.facts.all().empty() || !example.stack.empty()) {
    Stack stack;
    for (const std::string& text : example.stack) {
      const std::size_t space = text.rfind(' ');
      stack.push_back({.function = text.substr(0, space),
                       .module = space == std::string::npos ? "" : text.substr(space + 1)});
    }
    job.processes.push_back(
        {.state = State::crashed, .stack = std::make_shared<Stack>(stack), .facts = example.facts});
  }
  if (!example.log_file.empty()) read_log_file(example.log_file, catalogue.line_patterns, job);
  if (!example.log.empty()) read_log_text(example.log, "example", catalogue.line_patterns, job);
  return diagnose(std::move(job), catalogue);
}

// Empty if the example behaves as it should.
std::string failure_of(const Signature& signature, const Signature::Example& example, bool is_hit,
                       const Catalogue& catalogue) {
  const Diagnosis diagnosis = diagnose_example(example, catalogue);
  const auto& findings = signature.role == Role::harmless ? diagnosis.harmless : diagnosis.findings;
  const auto found = std::ranges::find(findings, &signature, &Finding::signature);
  if (!is_hit) return found == findings.end() ? "" : "the near miss matches";
  if (found == findings.end()) return "the example does not match";
  if (signature.role != Role::harmless && found != findings.begin()) {
    return fmt::format("{} ranks above it", findings[0].signature->id);
  }
  if (example.confidence.value_or(found->confidence) == found->confidence) return "";
  return fmt::format("the confidence is {}", to_string(found->confidence));
}

// The names that the signature's patterns can capture.
std::set<std::string> groups_of(const Signature& signature, const Catalogue& catalogue) {
  std::set<std::string> names;
  const auto add = [&](const std::vector<LinePatterns::Id>& ids, const LinePatterns& patterns) {
    for (const auto id : ids) {
      for (const auto& [name, index] : patterns.regex(id).NamedCapturingGroups()) names.insert(name);
    }
  };
  for (const Conditions& conditions : signature.conditions) {
    for (const Condition& condition : conditions) {
      for (const auto& any : condition.lines) add(any, catalogue.line_patterns);
      for (const auto& any : condition.job_lines) add(any, catalogue.line_patterns);
      add(condition.stack, catalogue.frame_patterns);
      if (const auto top = condition.top) add({*top}, catalogue.frame_patterns);
    }
  }
  return names;
}

// The placeholders that nothing can fill.
std::set<std::string> stray_names(const Signature& signature, const Catalogue& catalogue) {
  std::string texts = signature.title_template;
  for (const Signature::Ask& ask : signature.asks) texts += ask.text + ask.command;
  for (const Signature::Fix& fix : signature.fixes) {
    texts +=
        fix.text + fix.command + shell_join(fix.change.launcher_args) + shell_join(fix.change.program_args);
    for (const auto& [name, value] : fix.change.settings) texts += value;
  }
  std::set<std::string> known = groups_of(signature, catalogue);
  known.insert({"host", "job.command", "job.args", "job.tasks", "job.binary"});
  std::set<std::string> stray;
  expand(texts, [&](const Placeholder& placeholder, const std::string&) {
    if (!known.contains(placeholder.name) && !find_fact_kind(placeholder.name))
      stray.insert(placeholder.name);
    return "";
  });
  return stray;
}

}  // namespace

TestResult test_signature(const Signature& signature, const Catalogue& catalogue) {
  TestResult result;
  const auto fail = [&](int line, std::string_view why) {
    result.failures.push_back(fmt::format("{}:{}: {}", signature.file.string(), line, why));
  };
  for (const auto& [key, missing] : {std::pair("explain", signature.explain.empty()),
                                     {"not_proven", signature.not_proven.empty()},
                                     {"sources", signature.sources.empty()},
                                     {"tests.hit", signature.hits.empty()},
                                     {"tests.miss", signature.misses.empty()}}) {
    if (missing) fail(1, fmt::format("{} is missing", key));
  }
  for (const std::string& name : stray_names(signature, catalogue)) {
    fail(1, fmt::format("{{{}}} is neither a fact nor a group of a pattern", name));
  }
  for (const bool is_hit : {true, false}) {
    for (const Signature::Example& example : is_hit ? signature.hits : signature.misses) {
      try {
        const std::string failure = failure_of(signature, example, is_hit, catalogue);
        if (failure.empty()) {
          ++result.passed;
        } else {
          fail(example.line, failure);
        }
      } catch (const InputError& error) {
        fail(example.line, error.what());
      }
    }
  }
  return result;
}

}  // namespace inquest
