#include "analyzer/case/facts.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>
#include <tuple>

#include "analyzer/case/fact_kinds.h"

namespace inquest {
namespace {

bool is_same(const Facts::Entry& entry, std::string_view name, const Fact& fact) {
  const auto parts = [](const Fact& of) {
    const auto& [text, origin, label] = of.evidence;
    return std::tie(of.value, text, origin.source, origin.line, label);
  };
  return entry.first == name && parts(entry.second) == parts(fact);
}

// Ranks that wait have nearly all their facts in common, so a fact that this thread made lately is used
// again.
std::shared_ptr<const Facts::Entry> entry_for(std::string_view name, Fact fact) {
  thread_local std::vector<std::shared_ptr<const Facts::Entry>> recent(1024);
  const std::hash<std::string_view> hash;
  const std::size_t key = hash(name) ^ (std::hash<FactValue>()(fact.value) * 31) ^ hash(fact.evidence.text);
  auto& entry = recent[key % recent.size()];
  if (!entry || !is_same(*entry, name, fact))
    entry = std::make_shared<const Facts::Entry>(name, std::move(fact));
  return entry;
}

}  // namespace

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
  auto entry = entry_for(name, {std::move(value), std::move(evidence)});
  const auto place = entries_.begin() + static_cast<std::ptrdiff_t>(place_of(name));
  if (place == entries_.end() || (*place)->first != name) {
    entries_.insert(place, std::move(entry));
  } else {
    *place = std::move(entry);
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
  const auto is_before = [&](const std::shared_ptr<const Entry>& entry) {
    // The first letter tells most families apart, without a call.
    const std::string& other = entry->first;
    return name.starts_with(other[0]) ? other < name : !name.empty() && other[0] < name[0];
  };
  return std::ranges::partition_point(entries_, is_before) - entries_.begin();
}

}  // namespace inquest
