#include "gui/views/notes_pane.h"

#include <algorithm>

namespace inquest::gui {

NotesPane::NotesPane(Notebook& notebook, Field field) : notebook_(notebook), field_(field) {
  setFrameShape(NoFrame);
  setTabChangesFocus(true);
  document()->setDocumentMargin(9);
  connect(this, &QPlainTextEdit::textChanged, this, [this] {
    if (path_.empty() || std::exchange(echo_, true)) return;
    const std::string text = toPlainText() == fallback_ ? "" : toPlainText().toStdString();
    field_ == Field::text ? notebook_.set_text(path_, text) : notebook_.set_reply(path_, text);
    echo_ = false;
  });
  connect(&notebook, &Notebook::opened, this, &NotesPane::load);
  connect(&notebook, &Notebook::changed, this, [this](const std::vector<std::string>& paths) {
    // A draft that has been cleared to start afresh must not come back under the cursor.
    const bool cleared = hasFocus() && document()->isEmpty() && !fallback_.isEmpty();
    if (!echo_ && !cleared && std::ranges::count(paths, path_) > 0) load();
  });
  load();
}

void NotesPane::set_case(const std::string& path, const QString& fallback) {
  // Undo must not bring in another case's text.
  if (std::exchange(path_, path) != path) document()->clearUndoRedoStacks();
  fallback_ = fallback;
  load();
}

void NotesPane::load() {
  // A reply is still worth editing if it cannot be kept.
  setReadOnly(path_.empty() || (field_ == Field::text && !notebook_.writable()));
  const Note& note = notebook_.note(path_);
  const std::string& stored = field_ == Field::text ? note.text : note.reply;
  const QString text = stored.empty() ? fallback_ : QString::fromStdString(stored);
  if (text == toPlainText()) return;
  echo_ = true;
  const int position = hasFocus() ? textCursor().position() : 0;
  setPlainText(text);
  QTextCursor cursor = textCursor();
  cursor.setPosition(std::min(position, document()->characterCount() - 1));
  setTextCursor(cursor);
  echo_ = false;
}

}  // namespace inquest::gui
