#pragma once

#include <QComboBox>

#include "gui/views/notes_pane.h"
#include "gui/views/pane.h"

namespace inquest::gui {

// The answer to the owner, and the report for everyone else.
class ReplyPane : public Pane {
 public:
  explicit ReplyPane(Desk& desk);

  // This works while the pane is out of sight; an export is made with its preview in view.
  void copy_reply(bool mark_answered);
  void export_report();

 private:
  struct Preview;

  void refresh() override;
  void make_preview();

  NotesPane* editor_;
  QComboBox* audience_ = named(new QComboBox, "Audience");
  QComboBox* format_ = named(new QComboBox, "Format");
  Label* redaction_ = named(new Label({}, Tone::quiet), "Redaction");
  TableView* replacements_ = new TableView("Replacements");
  QPlainTextEdit* report_ = named(new QPlainTextEdit, "Preview of the report");
  Shared<Preview> preview_;
  Task previewing_;
  Task writing_;
};

}  // namespace inquest::gui
