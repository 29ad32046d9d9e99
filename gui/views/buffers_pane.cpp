#include "gui/views/buffers_pane.h"

#include "gui/models/process_tables.h"

namespace inquest::gui {

BuffersPane::BuffersPane(Desk& desk, ProcessChoice& choice) : Pane(desk), choice_(choice) {
  QWidget* buffers = column_of({table_});
  buffers->layout()->addWidget(picture_);
  set_content(column_of(
      {choice.make_bar(), split("buffers and history", Qt::Vertical, {buffers, plot_}, {1500, 500})}));
  table_->on_current([this](int buffer) { show_buffer(buffer); });
  connect(&choice, &ProcessChoice::changed, this, [this] {
    if (shown_case_ == case_) isVisible() ? show_process(-1) : restart();
  });
}

void BuffersPane::refresh() {
  if (case_->diagnosis.job.nodes.empty() || case_->group_of.empty()) {
    return say("A log does not show buffers",
               "Ask the owner to run the job under inquest run. Its record has every open request, and where "
               "each buffer lives.");
  }
  show_process(-1);
}

void BuffersPane::go_to(const Target& target) {
  choice_.choose(target.process);
  show_process(target.item);
  table_->setFocus();
}

// With no buffer, it shows the one that is to blame, or else the most pressing.
void BuffersPane::show_process(int buffer) {
  task_.start(
      "Listing the buffers",
      [open = case_, index = choice_.process()](const Errand&) {
        return activity_table(open->process(index));
      },
      [this, buffer, index = choice_.process()](const Shared<Table>& table) {
        shown_case_ = case_;
        shown_process_ = index;
        const Process& process = case_->process(index);
        setCurrentIndex(1);
        table_->set(table, static_cast<int>(table->headings.size()) - 1);
        plot_->set(process);
        const Buffer* blamed = blamed_buffer(process);
        table_->select_key(buffer >= 0 ? buffer
                           : blamed && process.memory
                               ? static_cast<int>(blamed - process.memory->buffers.data())
                               : 0);
        show_buffer(table_->current_key());
        ready();
      });
}

void BuffersPane::show_buffer(int buffer) {
  const Process& process = shown_case_->process(shown_process_);
  if (!process.memory) return picture_->set({}, "This process left no record.");
  if (process.memory->buffers.empty()) return picture_->set({}, "None of these calls took a buffer.");
  if (buffer < 0) return picture_->set({}, "Choose a buffer to see it against its allocation.");
  picture_->set(layout_of(process.memory->buffers[buffer], process),
                "This message is empty, or its extent is not known.");
}

}  // namespace inquest::gui
