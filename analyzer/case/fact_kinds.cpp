#include "analyzer/case/fact_kinds.h"

#include <algorithm>
#include <unordered_map>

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
  static const auto by_name = [] {
    std::unordered_map<std::string_view, const FactKind*> kinds;
    for (const auto table : {process_fact_kinds(), job_fact_kinds()}) {
      for (const FactKind& kind : table) kinds.emplace(kind.name, &kind);
    }
    return kinds;
  }();
  // A family, such as env., is named with its dot.
  for (std::size_t dot = name.find('.'); dot < name.size() - 1; dot = name.find('.', dot + 1)) {
    if (const auto family = by_name.find(name.substr(0, dot + 1)); family != by_name.end())
      return family->second;
  }
  const auto found = by_name.find(name);
  return found == by_name.end() || name.ends_with('.') ? nullptr : found->second;
}

}  // namespace inquest
