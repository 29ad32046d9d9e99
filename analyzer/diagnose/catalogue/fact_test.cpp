#include "analyzer/diagnose/catalogue/fact_test.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <compare>
#include <sstream>
#include <stdexcept>

namespace inquest {
namespace {

// Both in the order of FactTest::Operator.
constexpr std::array<std::string_view, 7> kSymbols = {"", "!=", "<=", ">=", "<", ">", "~"};
constexpr std::array kVerbs = {"is",       "is not",   "is at most", "is at least",
                               "is below", "is above", "matches"};

std::vector<std::int64_t> version_parts(const std::string& version) {
  static const RE2 next(R"(\.?(\d{1,18}))");
  std::vector<std::int64_t> parts;
  re2::StringPiece rest(version);
  for (std::int64_t part = 0; RE2::Consume(&rest, next, &part);) parts.push_back(part);
  return parts;
}

// Only as many parts count as the operand has: 4.1.6 equals "4.1", and is not above it.
std::strong_ordering compare_versions(const std::string& version, const std::string& operand) {
  const auto wanted = version_parts(operand);
  auto parts = version_parts(version);
  parts.resize(wanted.size());
  return parts <=> wanted;
}

std::string subject_of(const FactKind& kind, const std::string& name) {
  return kind.name.ends_with('.') ? name.substr(kind.name.size()) : std::string(kind.meaning);
}

std::string flag_clause(const FactKind& kind, bool value) {
  return fmt::format(fmt::runtime(kind.meaning), value ? "" : "not ");
}

std::string shown(const FactKind& kind, const FactValue& value) {
  const std::string text = to_string(value);
  return text.empty() ? "empty or unset" : std::string(kind.label_of(text));
}

}  // namespace

FactTest::FactTest(std::string name, const std::vector<FactValue>& values)
    : name_(std::move(name)), kind_(find_fact_kind(name_)) {
  if (!kind_) throw std::invalid_argument(fmt::format("there is no fact or key named {}", name_));
  if (values.empty()) throw std::invalid_argument(fmt::format("{} has no value", name_));
  const bool ordered = kind_->type == FactType::number || kind_->type == FactType::version;
  for (const FactValue& value : values) {
    auto& all = alternatives_.emplace_back();
    const auto* text = std::get_if<std::string>(&value);
    if (!text) {
      all.push_back({.operand = value});
    } else if (ordered && !text->empty() && !text->starts_with('~')) {
      std::istringstream parts(*text);
      for (std::string part; std::getline(parts, part, ',');) all.push_back(parse(part));
    } else {
      all.push_back(parse(*text));
    }
    for (const Comparison& comparison : all) {
      const bool fits =
          comparison.pattern ? kind_->type != FactType::flag : kind_->accepts(comparison.operand);
      if (!fits) throw std::invalid_argument(fmt::format("{} cannot be {}", name_, to_string(value)));
    }
  }
}

FactTest::Comparison FactTest::parse(const std::string& text) const {
  const auto trimmed = [](std::string_view part) {
    constexpr std::string_view kSpace = " \t\n\f\r";
    part.remove_prefix(std::min(part.find_first_not_of(kSpace), part.size()));
    return part.substr(0, part.find_last_not_of(kSpace) + 1);
  };
  static const RE2 integer(R"((-?\d+))");
  const std::string_view whole = trimmed(text);
  const auto* found = std::find_if(kSymbols.begin() + 1, kSymbols.end(),
                                   [&](std::string_view each) { return whole.starts_with(each); });
  const std::string_view symbol = found == kSymbols.end() ? "" : *found;
  const std::string operand(trimmed(whole.substr(symbol.size())));
  Comparison comparison{static_cast<Operator>(std::ranges::find(kSymbols, symbol) - kSymbols.begin()),
                        operand};
  std::int64_t number = 0;
  if (comparison.op == Operator::matches) {
    comparison.pattern = std::make_shared<RE2>(operand, RE2::Quiet);
    if (!comparison.pattern->ok()) throw std::invalid_argument(comparison.pattern->error());
  } else if (kind_->type == FactType::number && RE2::FullMatch(operand, integer, &number)) {
    comparison.operand = number;
  } else if (kind_->type == FactType::version && version_parts(operand).empty()) {
    throw std::invalid_argument(fmt::format("{} is not a version", operand));
  } else if (kind_->type == FactType::text && comparison.op > Operator::unequal) {
    throw std::invalid_argument(fmt::format("{} is a text, which {} cannot compare", name_, symbol));
  }
  return comparison;
}

bool FactTest::holds(const Comparison& comparison, const FactValue& value) const {
  if (comparison.pattern) return RE2::PartialMatch(to_string(value), *comparison.pattern);
  const auto order = kind_->type == FactType::version
                         ? compare_versions(to_string(value), to_string(comparison.operand))
                         : value <=> comparison.operand;
  const std::array results = {order == 0, order != 0, order <= 0, order >= 0, (order < 0), (order > 0)};
  return results.at(static_cast<std::size_t>(comparison.op));
}

bool FactTest::passes(const FactValue& value) const {
  return std::ranges::any_of(alternatives_, [&](const auto& all) {
    return std::ranges::all_of(all, [&](const Comparison& comparison) { return holds(comparison, value); });
  });
}

std::string FactTest::clause() const {
  if (kind_->type == FactType::flag) return flag_clause(*kind_, passes(true));
  std::vector<std::string> alternatives;
  for (const auto& all : alternatives_) {
    std::vector<std::string> parts;
    for (const Comparison& comparison : all) {
      const std::string operand = shown(*kind_, comparison.operand);
      const bool continues = !alternatives.empty() && comparison.op == Operator::equal;
      parts.push_back(continues ? operand
                                : fmt::format("{} {}", kVerbs.at(static_cast<int>(comparison.op)), operand));
    }
    alternatives.push_back(fmt::to_string(fmt::join(parts, " and ")));
  }
  return fmt::format("{} {}", subject_of(*kind_, name_), fmt::join(alternatives, " or "));
}

std::string clause_of(const std::string& name, const FactValue& value) {
  const FactKind& kind = *find_fact_kind(name);
  if (const auto* flag = std::get_if<bool>(&value)) return flag_clause(kind, *flag);
  return fmt::format("{} is {}", subject_of(kind, name), shown(kind, value));
}

}  // namespace inquest
