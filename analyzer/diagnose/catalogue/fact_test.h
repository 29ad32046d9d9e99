#pragma once

#include <re2/re2.h>

#include <memory>
#include <string>
#include <vector>

#include "analyzer/case/fact_kinds.h"

namespace inquest {

// What a condition demands of one fact.
class FactTest {
 public:
  // `values` are alternatives as a signature writes them: a plain value, or a text such as ">= 3, < 4.1.3".
  // Throws std::invalid_argument if the fact does not exist or cannot have one of them.
  FactTest(std::string name, const std::vector<FactValue>& values);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const FactKind& kind() const { return *kind_; }
  [[nodiscard]] bool passes(const FactValue& value) const;

  // The demand as a clause: "the MPI is Open MPI".
  [[nodiscard]] std::string clause() const;

 private:
  enum class Operator { equal, unequal, at_most, at_least, below, above, matches };
  struct Comparison {
    Operator op = Operator::equal;
    FactValue operand;
    std::shared_ptr<const RE2> pattern;
  };

  [[nodiscard]] Comparison parse(const std::string& text) const;
  [[nodiscard]] bool holds(const Comparison& comparison, const FactValue& value) const;

  std::string name_;
  const FactKind* kind_;
  std::vector<std::vector<Comparison>> alternatives_;  // any one, of which all
};

// A fact and its value as a clause: "the MPI was not built with CUDA".
std::string clause_of(const std::string& name, const FactValue& value);

}  // namespace inquest
