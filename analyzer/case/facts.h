#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <variant>

#include "analyzer/case/origin.h"

namespace inquest {

using FactValue = std::variant<bool, std::int64_t, std::string>;

std::string to_string(const FactValue& value);

struct Fact {
  FactValue value;
  Evidence evidence;  // its text may be empty
};

// What is known about a process, a node or a job, by the names of fact_kinds.h. An absent fact is unknown,
// which is never the same as false.
class Facts {
 public:
  using Map = std::map<std::string, Fact, std::less<>>;

  // Both throw std::logic_error if the name or the value does not fit the table of facts.
  void set(std::string_view name, FactValue value, Evidence evidence = {});
  void set_if_unknown(std::string_view name, FactValue value, Evidence evidence = {});

  [[nodiscard]] const Fact* find(std::string_view name) const;
  [[nodiscard]] const Map& all() const { return facts_; }

 private:
  Map facts_;
};

}  // namespace inquest
