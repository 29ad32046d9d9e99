#include "analyzer/case/facts.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "analyzer/case/fact_kinds.h"

namespace inquest {

std::string to_string(const FactValue& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  if (const bool* flag = std::get_if<bool>(&value)) return *flag ? "true" : "false";
  return std::to_string(std::get<std::int64_t>(value));
}

void Facts::set(std::string_view name, FactValue value, Evidence evidence) {
  const FactKind* kind = find_fact_kind(name);
  if (!kind || !kind->accepts(value)) {
    throw std::logic_error(fmt::format("{} = {} is not in the table of facts", name, to_string(value)));
  }
  Fact fact{std::move(value), std::move(evidence)};
  const auto entry = entries_.begin() + static_cast<std::ptrdiff_t>(place_of(name));
  if (entry == entries_.end() || (*entry)->first != name) {
    entries_.insert(entry, std::make_shared<Entry>(name, std::move(fact)));
  } else if (entry->use_count() > 1) {
    *entry = std::make_shared<Entry>(name, std::move(fact));
  } else {
    (*entry)->second = std::move(fact);
  }
}

void Facts::set_if_unknown(std::string_view name, FactValue value, Evidence evidence) {
  if (!find(name)) set(name, std::move(value), std::move(evidence));
}

const Fact* Facts::find(std::string_view name) const {
  const std::size_t place = place_of(name);
  return place < entries_.size() && entries_[place]->first == name ? &entries_[place]->second : nullptr;
}

std::size_t Facts::place_of(std::string_view name) const {
  const auto is_before = [&](const std::shared_ptr<Entry>& entry) {
    // The first letter tells most families apart, without a call.
    const std::string& other = entry->first;
    return name.starts_with(other[0]) ? other < name : !name.empty() && other[0] < name[0];
  };
  return std::ranges::partition_point(entries_, is_before) - entries_.begin();
}

}  // namespace inquest
