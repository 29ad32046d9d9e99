#include "analyzer/case/facts.h"

#include <fmt/format.h>

#include <stdexcept>

#include "analyzer/case/fact_kinds.h"

namespace inquest {

std::string to_string(const FactValue& value) {
  return std::visit([](const auto& held) { return fmt::to_string(held); }, value);
}

void Facts::set(std::string_view name, FactValue value, Evidence evidence) {
  const FactKind* kind = find_fact_kind(name);
  if (!kind || !kind->accepts(value)) {
    throw std::logic_error(fmt::format("{} = {} is not in the table of facts", name, to_string(value)));
  }
  facts_.insert_or_assign(std::string(name), Fact{std::move(value), std::move(evidence)});
}

void Facts::set_if_unknown(std::string_view name, FactValue value, Evidence evidence) {
  if (!find(name)) set(name, std::move(value), std::move(evidence));
}

const Fact* Facts::find(std::string_view name) const {
  const auto found = facts_.find(name);
  return found == facts_.end() ? nullptr : &found->second;
}

}  // namespace inquest
