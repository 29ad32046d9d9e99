#pragma once

#include <QCheckBox>

#include "gui/models/system_table.h"
#include "gui/views/pane.h"

namespace inquest::gui {

// The software, hardware and settings of a job: by node, or beside those of another case.
class SystemPane : public Pane {
 public:
  explicit SystemPane(Desk& desk);

  bool start_search() override;
  // An empty path ends the comparison.
  void compare_with(const std::string& path);

 private:
  void refresh() override;
  void go_to(const Target& target) override;
  void fill(const std::string& fact = {});
  void offer_cases(class QMenu& menu);

  std::string other_path_;
  Shared<Systems> systems_;
  Label* summary_ = named(new Label({}, Tone::quiet), "System summary");
  QCheckBox* differences_ = named(new QCheckBox("Differences only"), "Differences only");
  QLineEdit* search_ = line_edit("Find a name or a value");
  TableView* table_ = new TableView("System table");
  Task filling_;
};

}  // namespace inquest::gui
