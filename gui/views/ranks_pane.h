#pragma once

#include <QComboBox>
#include <QTabBar>

#include "gui/views/diagram_view.h"
#include "gui/views/line_view.h"
#include "gui/views/pane.h"
#include "gui/views/rank_map.h"

namespace inquest::gui {

// The map of ranks, the merged stacks or the waits, and one process's frames with their source.
class RanksPane : public Pane {
 public:
  RanksPane(Desk& desk, ProcessChoice& choice);

 private:
  struct Pictures;

  void refresh() override;
  void go_to(const Target& target) override;
  void show_diagram();
  void show_process();
  void show_thread();
  void show_source(int frame);
  void choose_source_folder();
  [[nodiscard]] const Stack& stack() const { return *stacks_[threads_->currentIndex()]; }
  [[nodiscard]] bool is_current() const;

  ProcessChoice& choice_;
  Shared<Pictures> pictures_;
  RankMap* map_ = new RankMap;
  QLabel* legend_;
  QTabBar* kinds_ = named(new QTabBar, "Kind of diagram");
  DiagramView* diagram_ = new DiagramView;
  Label* caption_ = new Label({}, Tone::quiet, scaled_font(0.9));
  QSplitter* drawings_;
  QComboBox* threads_ = named(new QComboBox, "Thread");
  std::vector<SharedStack> stacks_;  // by thread
  TableView* frames_ = new TableView("Frames");
  Label* source_name_ = named(new Label({}, Tone::quiet), "Source file");
  LineView* source_ = new LineView("Source");
  Notice* no_source_ = new Notice;
  QStackedWidget* sources_ = new QStackedWidget;
  Task reading_source_;
};

}  // namespace inquest::gui
