#include "gui/models/table_model.h"

#include <algorithm>

namespace inquest::gui {

// An index's ID is its parent's row plus one, and so zero for a top row.

void TableModel::set(Shared<Table> table) {
  beginResetModel();
  table_ = std::move(table);
  endResetModel();
}

const Row& TableModel::row(const QModelIndex& index) const {
  return (index.internalId() == 0 ? table_->rows
                                  : table_->rows[index.internalId() - 1].children)[index.row()];
}

QModelIndex TableModel::index_of(int key) const {
  for (int top = 0; const Row& each : table_->rows) {
    if (each.key == key) return index(top, 0);
    const auto child = std::ranges::find(each.children, key, &Row::key);
    if (child != each.children.end())
      return index(static_cast<int>(child - each.children.begin()), 0, index(top, 0));
    ++top;
  }
  return {};
}

QModelIndex TableModel::index(int row, int column, const QModelIndex& parent) const {
  return hasIndex(row, column, parent) ? createIndex(row, column, static_cast<quintptr>(parent.row()) + 1)
                                       : QModelIndex();
}

QModelIndex TableModel::parent(const QModelIndex& child) const {
  return child.internalId() == 0 ? QModelIndex() : index(static_cast<int>(child.internalId() - 1), 0);
}

int TableModel::rowCount(const QModelIndex& parent) const {
  if (parent.column() > 0) return 0;
  return static_cast<int>((parent.isValid() ? row(parent).children : table_->rows).size());
}

int TableModel::columnCount(const QModelIndex& /*parent*/) const {
  return static_cast<int>(table_->headings.size());
}

QVariant TableModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  const QString cell = row(index).cells.value(index.column());
  constexpr int kLongest = 400;
  if (role == Qt::DisplayRole) return cell.left(kLongest).replace('\n', ' ');
  if (role == Qt::ToolTipRole && !cell.isEmpty()) return plain_tip(cell);
  return {};
}

QVariant TableModel::headerData(int section, Qt::Orientation orientation, int role) const {
  return orientation == Qt::Horizontal && role == Qt::DisplayRole ? table_->headings.value(section)
                                                                  : QVariant();
}

}  // namespace inquest::gui
