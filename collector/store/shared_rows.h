#pragma once

#include <functional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "collector/store/rows.h"

namespace inquest::store {

// A table in which equal rows are kept once, numbered from 1.
template <typename Row>
class DistinctRows {
 public:
  // Returns the number of the row. Its own is ignored.
  Integer add(Row row) {
    row.id = 0;
    std::size_t hash = 0;
    std::apply([&](const auto&... value) { (mix(value, hash), ...); }, Row::columns(row));
    for (auto [known, end] = ids_.equal_range(hash); known != end; ++known) {
      row.id = known->second;
      if (Row::columns(row) == Row::columns(rows_[row.id - 1])) return row.id;
    }
    row.id = std::ssize(rows_) + 1;
    ids_.emplace(hash, row.id);
    return rows_.emplace_back(std::move(row)).id;
  }

  [[nodiscard]] const std::vector<Row>& rows() const { return rows_; }

 private:
  template <typename Value>
  static void mix(const Value& value, std::size_t& hash) {
    hash = (hash * 31) + std::hash<Value>()(value);
  }
  static void mix(const Words& words, std::size_t& hash) {
    for (const std::string& word : words) mix(word, hash);
  }

  std::vector<Row> rows_;
  std::unordered_multimap<std::size_t, Integer> ids_;
};

// What the processes of a record have in common.
struct SharedRows {
  DistinctRows<Program> programs;
  DistinctRows<Variable> variables;
  DistinctRows<Region> regions;

  void copy_to(Record& record) const {
    record.programs = programs.rows();
    record.variables = variables.rows();
    record.regions = regions.rows();
  }
};

}  // namespace inquest::store
