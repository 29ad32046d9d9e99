#include "analyzer/diagnose/authoring/examples.h"

#include <fmt/format.h>

#include <algorithm>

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
