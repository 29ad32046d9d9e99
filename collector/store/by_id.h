#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "collector/store/rows.h"

namespace inquest::store {

// Finds the rows of a table by their numbers. It refers to the table.
template <typename Row>
class ById {
 public:
  explicit ById(const std::vector<Row>& rows) : rows_(rows), size_(std::ssize(rows)) {
    for (std::size_t index = 0; index < rows.size(); ++index) {
      if (rows[index].id != static_cast<Integer>(index) + 1) displaced_.emplace(rows[index].id, index);
    }
  }

  [[nodiscard]] std::optional<std::size_t> index(Integer id) const {
    if (displaced_.empty()) return id > 0 && id <= size_ ? std::optional<std::size_t>(id - 1) : std::nullopt;
    if (in_place(id)) return id - 1;
    const auto found = displaced_.find(id);
    return found == displaced_.end() ? std::nullopt : std::optional(found->second);
  }

  // Null if there is none.
  [[nodiscard]] const Row* find(Integer id) const {
    const auto found = index(id);
    return found ? &rows_[*found] : nullptr;
  }

 private:
  // Most tables are numbered from 1.
  [[nodiscard]] bool in_place(Integer id) const { return id > 0 && id <= size_ && rows_[id - 1].id == id; }

  const std::vector<Row>& rows_;
  Integer size_;
  std::unordered_map<Integer, std::size_t> displaced_;
};

}  // namespace inquest::store
