#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "analyzer/case/facts.h"

namespace inquest {

enum class FactType { flag, number, version, text };

// One name that signatures may test.
struct FactKind {
  struct Choice {
    std::string_view value;
    std::string_view label = {};  // for prose, where it differs from the value
  };

  std::string_view name;  // a name that ends in a dot is a family, such as "env."
  FactType type;
  // For a flag, a clause whose "{}" takes "not ": "the buffer was {}freed". Otherwise a noun phrase.
  std::string_view meaning;
  std::vector<Choice> choices = {};  // if any, the only values of a text
  // How a user finds the fact out when it is unknown.
  std::string_view question = {};
  std::string_view command = {};

  [[nodiscard]] bool accepts(const FactValue& value) const;
  [[nodiscard]] std::string_view label_of(std::string_view value) const;
};

// Facts about how one process ended, and about the software and machines around it.
std::span<const FactKind> process_fact_kinds();
std::span<const FactKind> job_fact_kinds();

const FactKind* find_fact_kind(std::string_view name);

}  // namespace inquest
