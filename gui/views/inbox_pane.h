#pragma once

#include <QComboBox>
#include <QStackedWidget>

#include "gui/models/desk.h"
#include "gui/views/elements.h"

namespace inquest::gui {

// The list of cases, with its search and filters.
class InboxPane : public QWidget {
  Q_OBJECT

 public:
  explicit InboxPane(Desk& desk);

  // Clears the filters if they hide the case.
  void select(const std::string& path);
  void step(int by);
  void select_duplicates();
  void start_search();
  [[nodiscard]] std::vector<std::string> selection() const;
  [[nodiscard]] QTreeView* list() const { return list_; }

 Q_SIGNALS:
  void chosen(const std::string& path);
  void counted(const QString& summary);

 private:
  void apply_filter();
  void clear_filter();
  void on_arranged();

  InboxModel& inbox_;
  QLineEdit* search_ = line_edit("Search cases and notes");
  QComboBox* cause_ = named(new QComboBox, "Cause");
  QComboBox* confidence_ = named(new QComboBox, "Confidence");
  QComboBox* status_ = named(new QComboBox, "Status filter");
  QComboBox* date_ = named(new QComboBox, "Date");
  QLineEdit* node_ = line_edit("Node");
  QLineEdit* program_ = line_edit("Application");
  QTreeView* list_ = named(new QTreeView, "Cases");
  Notice* notice_ = new Notice;
  QStackedWidget* stack_ = new QStackedWidget;
};

}  // namespace inquest::gui
