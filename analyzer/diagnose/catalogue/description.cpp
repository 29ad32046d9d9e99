#include "analyzer/diagnose/catalogue/description.h"

#include <fmt/format.h>

#include "analyzer/diagnose/catalogue/template_text.h"

namespace inquest {
namespace {

std::string listed(const std::vector<LinePatterns::Id>& ids, const LinePatterns& patterns,
                   const char* between) {
  std::string text;
  for (const auto id : ids)
    text += fmt::format("{}/{}/", text.empty() ? "" : between, patterns.regex(id).pattern());
  return text;
}

}  // namespace

std::vector<std::string> describe(const Conditions& conditions, const Catalogue& catalogue) {
  std::vector<std::string> sentences;
  for (const Condition& condition : conditions) {
    std::vector<std::string> terms;
    terms.reserve(condition.terms());
    for (const auto& any : condition.lines) {
      const bool topic = catalogue.line_patterns.kind(any.at(0)) == LinePatterns::Kind::topic;
      terms.push_back((topic ? "a message about a failure matches " : "a message matches ") +
                      listed(any, catalogue.line_patterns, " or "));
    }
    for (const auto& any : condition.job_lines) {
      terms.push_back("a message of any process matches " + listed(any, catalogue.line_patterns, " or "));
    }
    if (const auto top = condition.top)
      terms.push_back("the top frame is " + listed({*top}, catalogue.frame_patterns, ""));
    if (!condition.stack.empty()) {
      terms.push_back("the stack has " + listed(condition.stack, catalogue.frame_patterns, " under "));
    }
    for (const FactTest& demand : condition.facts) terms.push_back(demand.clause());
    sentences.push_back(fmt::to_string(fmt::join(terms, ", and ")));
  }
  return sentences;
}

std::string typical_command(const Signature::Fix& fix) {
  LaunchChange change = fix.change;
  for (auto& [name, value] : change.settings) value = without_values(value);
  return change.empty() ? without_values(fix.command) : changed_launch({}, "", change);
}

}  // namespace inquest
