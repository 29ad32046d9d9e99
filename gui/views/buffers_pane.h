#pragma once

#include "gui/views/charts.h"
#include "gui/views/pane.h"

namespace inquest::gui {

// One process's requests, calls and allocations, a picture of a buffer, and its history.
class BuffersPane : public Pane {
 public:
  BuffersPane(Desk& desk, ProcessChoice& choice);

 private:
  void refresh() override;
  void go_to(const Target& target) override;
  void show_process(int buffer);
  void show_buffer(int buffer);

  ProcessChoice& choice_;
  Shared<OpenCase> shown_case_;  // what the table's rows belong to, which may lag behind the choice
  std::size_t shown_process_ = 0;
  TableView* table_ = new TableView("Calls and buffers");
  BufferPicture* picture_ = named(new BufferPicture, "Picture of the buffer");
  HistoryPlot* plot_ = named(new HistoryPlot, "Plot of memory and requests");
};

}  // namespace inquest::gui
