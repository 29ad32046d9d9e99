#include "analyzer/cli/signature_listing.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/diagnose/catalogue/description.h"
#include "analyzer/diagnose/catalogue/template_text.h"
#include "analyzer/report/json_text.h"
#include "analyzer/report/phrases.h"
#include "analyzer/report/terminal.h"

namespace inquest {
namespace {

constexpr std::array kTypeNames = {"flag", "number", "version", "text"};

Json summary_of(const Signature& signature) {
  return {{"signature", signature.id}, {"aliases", signature.aliases},
          {"cause", signature.cause},  {"role", to_string(signature.role)},
          {"title", signature.title},  {"file", signature.file.string()}};
}

std::vector<FactKind> all_fact_kinds() {
  std::vector<FactKind> kinds;
  for (const auto some : {process_fact_kinds(), job_fact_kinds()})
    kinds.insert(kinds.end(), some.begin(), some.end());
  std::ranges::sort(kinds, {}, &FactKind::name);
  return kinds;
}

std::string name_of(const FactKind& kind) {
  return std::string(kind.name) + (kind.name.ends_with('.') ? "NAME" : "");
}

std::string meaning_of(const FactKind& kind) {
  return kind.type == FactType::flag ? clause_of(std::string(kind.name), true) : std::string(kind.meaning);
}

std::vector<std::string_view> values_of(const FactKind& kind) {
  std::vector<std::string_view> values(kind.choices.size());
  std::ranges::transform(kind.choices, values.begin(), &FactKind::Choice::value);
  return values;
}

}  // namespace

std::string signatures_as_table(const SignatureList& signatures) {
  std::size_t width = 0;
  for (const Signature* signature : signatures) width = std::max(width, signature->id.size());
  std::string text;
  for (const Signature* signature : signatures) {
    text += fmt::format("{:{}}  {:16}  {}\n", signature->id, width, signature->cause, signature->title);
  }
  return printable(text);
}

std::string signatures_as_json(const SignatureList& signatures) {
  Json list = Json::array();
  for (const Signature* signature : signatures) list.push_back(summary_of(*signature));
  return dumped(list);
}

std::string signature_as_text(const Signature& signature, const Catalogue& catalogue) {
  std::string text = fmt::format("{}: {}\nCause class {}, role {}\n\n{}\n{}\n", signature.id, signature.title,
                                 signature.cause, to_string(signature.role), wrapped(signature.explain, 0),
                                 wrapped("Not proven: " + signature.not_proven, 0));
  const auto section = [&](const std::string& heading, const std::vector<std::string>& items) {
    if (!items.empty()) text += '\n' + heading + '\n';
    for (const std::string& item : items) text += "  - " + wrapped(item, 4) + '\n';
  };
  for (std::size_t level = 0; level < kConfidenceNames.size(); ++level) {
    section(capitalised(std::string(kConfidenceNames.at(level))) + " if any of these holds",
            describe(signature.conditions.at(level), catalogue));
  }
  section("Possible, not likely, if any of these holds", describe(signature.doubt, catalogue));
  section("Unless", describe(signature.unless, catalogue));
  const auto fixes = catalogue.fixes_of(signature);
  if (!fixes.empty()) text += "\nFix\n";
  for (const Signature::Fix* fix : fixes) {
    const std::string when =
        fix->when.empty() ? "" : fmt::format("If {}: ", fmt::join(describe(fix->when, catalogue), "; or "));
    text += "  " +
            wrapped(fmt::format("[{}] {}{}", action_of(fix->who), when, without_values(fix->text)), 2) + '\n';
    if (const std::string command = typical_command(*fix); !command.empty()) text += "    " + command + '\n';
  }
  section("Sources", signature.sources);
  return printable(text + "\nFile: " + signature.file.string() + '\n');
}

std::string signature_as_json(const Signature& signature, const Catalogue& catalogue) {
  Json json = summary_of(signature);
  json["explain"] = signature.explain;
  json["not_proven"] = signature.not_proven;
  json["sources"] = signature.sources;
  for (std::size_t level = 0; level < kConfidenceNames.size(); ++level) {
    json[std::string(kConfidenceNames.at(level))] = describe(signature.conditions.at(level), catalogue);
  }
  json["doubt"] = describe(signature.doubt, catalogue);
  json["guess"] = signature.guess;
  json["unless"] = describe(signature.unless, catalogue);
  json["fixes"] = Json::array();
  for (const Signature::Fix* fix : catalogue.fixes_of(signature)) {
    const std::string command = typical_command(*fix);
    json["fixes"].push_back({{"text", without_values(fix->text)},
                             {"command", command.empty() ? Json() : Json(command)},
                             {"who", to_string(fix->who)},
                             {"when", describe(fix->when, catalogue)}});
  }
  return dumped(json);
}

std::string facts_as_table() {
  std::string text;
  for (const FactKind& kind : all_fact_kinds()) {
    text += fmt::format("{:24} {:8} {}{}{}\n", name_of(kind), kTypeNames.at(static_cast<int>(kind.type)),
                        meaning_of(kind), kind.choices.empty() ? "" : ": ", fmt::join(values_of(kind), ", "));
  }
  return text;
}

std::string facts_as_json() {
  Json list = Json::array();
  for (const FactKind& kind : all_fact_kinds()) {
    list.push_back({{"name", name_of(kind)},
                    {"type", kTypeNames.at(static_cast<int>(kind.type))},
                    {"meaning", meaning_of(kind)},
                    {"values", values_of(kind)}});
  }
  return dumped(list);
}

}  // namespace inquest
