#include "analyzer/cli/signatures.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/cli/analyze.h"
#include "analyzer/diagnose/diagnosis.h"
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

int test_signatures(const std::vector<std::string>& ids) {
  const Catalogue catalogue = load_catalogue();
  std::size_t passed = 0;
  std::size_t failed = catalogue.problems.size();
  for (const Signature& signature : catalogue.signatures) {
    if (!ids.empty() && std::ranges::count(ids, signature.id) == 0) continue;
    for (const bool is_hit : {true, false}) {
      for (const Signature::Example& example : is_hit ? signature.hits : signature.misses) {
        const std::string failure = failure_of(signature, example, is_hit, catalogue);
        if (!failure.empty()) fmt::print("{}:{}: {}\n", signature.file.string(), example.line, failure);
        ++(failure.empty() ? passed : failed);
      }
    }
  }
  fmt::print("{} passed, {} failed\n", passed, failed);
  return failed == 0 ? 0 : 1;
}

}  // namespace inquest
