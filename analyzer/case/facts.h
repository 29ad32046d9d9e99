#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "analyzer/case/origin.h"

namespace inquest {

using FactValue = std::variant<bool, std::int64_t, std::string>;

std::string to_string(const FactValue& value);

struct Fact {
  FactValue value;
  Evidence evidence;  // its text may be empty
};

// What is known about a process, a node or a job, by the names of fact_kinds.h. An absent fact is unknown,
// which is never the same as false. What ranks have in common is held once.
class Facts {
 public:
  using Map = std::map<std::string, Fact, std::less<>>;
  using Entry = Map::value_type;
  using Entries = std::vector<std::shared_ptr<const Entry>>;

  class Iterator {
   public:
    using value_type = Entry;
    using difference_type = std::ptrdiff_t;

    Iterator() = default;
    explicit Iterator(Entries::const_iterator at) : at_(at) {}
    const Entry& operator*() const { return **at_; }
    const Entry* operator->() const { return at_->get(); }
    Iterator& operator++() { return *this = Iterator(at_ + 1); }
    Iterator operator++(int) { return Iterator(at_++); }
    bool operator==(const Iterator&) const = default;

   private:
    Entries::const_iterator at_;
  };

  // By name. Adding a fact ends its use.
  struct Listing {
    const Entries* entries;

    [[nodiscard]] Iterator begin() const { return Iterator(entries->begin()); }
    [[nodiscard]] Iterator end() const { return Iterator(entries->end()); }
    [[nodiscard]] std::size_t size() const { return entries->size(); }
    [[nodiscard]] bool empty() const { return entries->empty(); }
  };

  // Both throw std::logic_error if the name or the value does not fit the table of facts.
  void set(std::string_view name, FactValue value, Evidence evidence = {});
  void set_if_unknown(std::string_view name, FactValue value, Evidence evidence = {});

  // Valid until that fact is set again.
  [[nodiscard]] const Fact* find(std::string_view name) const;
  [[nodiscard]] Listing all() const { return {&entries_}; }

 private:
  // The index of the first entry that is not before the name.
  [[nodiscard]] std::size_t place_of(std::string_view name) const;

  Entries entries_;
};

}  // namespace inquest
