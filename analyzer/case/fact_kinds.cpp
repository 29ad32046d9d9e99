#include "analyzer/case/fact_kinds.h"

#include <algorithm>

namespace inquest {

bool FactKind::accepts(const FactValue& value) const {
  if (type == FactType::flag) return std::holds_alternative<bool>(value);
  if (type == FactType::number) return std::holds_alternative<std::int64_t>(value);
  const auto* text = std::get_if<std::string>(&value);
  return text && (choices.empty() || std::ranges::count(choices, *text, &Choice::value) > 0);
}

std::string_view FactKind::label_of(std::string_view value) const {
  const auto choice = std::ranges::find(choices, value, &Choice::value);
  return choice == choices.end() || choice->label.empty() ? value : choice->label;
}

const FactKind* find_fact_kind(std::string_view name) {
  for (const auto kinds : {process_fact_kinds(), job_fact_kinds()}) {
    for (const FactKind& kind : kinds) {
      const bool family = kind.name.ends_with('.');
      if (family ? name.starts_with(kind.name) && name != kind.name : name == kind.name) return &kind;
    }
  }
  return nullptr;
}

}  // namespace inquest
