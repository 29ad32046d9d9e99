#pragma once

#include <QAbstractItemModel>
#include <QStringList>

#include "gui/models/display.h"
#include "gui/models/tasks.h"

namespace inquest::gui {

struct Row {
  QStringList cells;
  Tone tone = Tone::plain;
  bool strong = false;
  int key = -1;               // what the row stands for, to whoever made it
  std::vector<Row> children;  // only a top row has any, and is then their heading
};

struct Table {
  QStringList headings;
  std::vector<Row> rows;
};

// Presents a table that was made beforehand, often in the background.
class TableModel : public QAbstractItemModel {
 public:
  using QAbstractItemModel::QAbstractItemModel;

  void set(Shared<Table> table);
  void set(Table table) { set(std::make_shared<const Table>(std::move(table))); }

  [[nodiscard]] const Row& row(const QModelIndex& index) const;
  [[nodiscard]] QModelIndex index_of(int key) const;

  [[nodiscard]] QModelIndex index(int row, int column, const QModelIndex& parent = {}) const override;
  [[nodiscard]] QModelIndex parent(const QModelIndex& child) const override;
  [[nodiscard]] int rowCount(const QModelIndex& parent = {}) const override;
  [[nodiscard]] int columnCount(const QModelIndex& parent = {}) const override;
  [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override;
  [[nodiscard]] QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

 private:
  Shared<Table> table_ = std::make_shared<const Table>();
};

}  // namespace inquest::gui
