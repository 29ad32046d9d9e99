#pragma once

#include <QPlainTextEdit>

#include "gui/models/notebook.h"

namespace inquest::gui {

// Edits one text of a case's note. Each keystroke goes to the notebook, and what another window writes shows.
class NotesPane : public QPlainTextEdit {
 public:
  enum class Field { text, reply };

  NotesPane(Notebook& notebook, Field field);

  // `fallback` stands in while the note has no such text. An empty path is no case.
  void set_case(const std::string& path, const QString& fallback = {});

 private:
  void load();

  Notebook& notebook_;
  Field field_;
  std::string path_;
  QString fallback_;
  bool echo_ = false;  // the change in hand is this editor's own
};

}  // namespace inquest::gui
