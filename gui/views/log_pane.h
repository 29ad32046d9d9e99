#pragma once

#include <QComboBox>

#include "gui/views/line_view.h"
#include "gui/views/pane.h"

namespace inquest::gui {

// The job's own output, with the evidence marked.
class LogPane : public Pane {
 public:
  explicit LogPane(Desk& desk);
  bool start_search() override;

 private:
  void refresh() override;
  void go_to(const Target& target) override;
  void load(std::int64_t line);
  void find(bool backwards);
  void step_mark(bool backwards);
  void show_size();
  [[nodiscard]] const OpenCase::Log& log() const { return case_->logs[logs_->currentIndex()]; }

  QComboBox* logs_ = named(new QComboBox, "Log file");
  Label* summary_ = named(new Label({}, Tone::quiet), "Log summary");
  QLineEdit* search_ = line_edit("Find in the log");
  LineView* view_ = new LineView("Log text");
  Shared<LineFile> file_;
  Task finding_;
};

}  // namespace inquest::gui
