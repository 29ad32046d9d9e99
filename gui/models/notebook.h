#pragma once

#include <QObject>
#include <QThreadPool>
#include <QTimer>

#include "gui/models/notes_file.h"

namespace inquest::gui {

QString label_of(Status status);

using Identities = std::vector<std::pair<std::string, std::string>>;  // each after its path

// The notes as a window sees them. An edit shows at once and is written shortly afterwards, on another
// thread. One that cannot be written is kept, and tried again.
class Notebook : public QObject {
  Q_OBJECT

 public:
  explicit Notebook(std::string path);
  ~Notebook() override;

  // Null for a case that has never been in the inbox. Valid until the next edit or event.
  [[nodiscard]] const Note* find(const std::string& path) const;
  [[nodiscard]] const Note& note(const std::string& path) const;

  // False until the file has been opened, and so for good if it is refused.
  [[nodiscard]] bool writable() const { return writable_; }

  void set_listed(const std::vector<std::string>& paths, bool listed);
  void set_status(const std::vector<std::string>& paths, Status status);
  // Of the tickets that are at these paths now. What follows from that comes as a change.
  void set_identities(const Identities& identities);
  void set_text(const std::string& path, const std::string& text);
  void set_reply(const std::string& path, const std::string& reply);

  // Waits until every edit is written. Returns why one could not be, or nothing.
  QString flush();

 Q_SIGNALS:
  void changed(const std::vector<std::string>& paths);
  void opened();  // or refused
  void failed(const QString& reason);

 private:
  void write_soon();
  void schedule(const std::vector<std::string>& paths);
  void rewrite(const std::string& path, std::optional<NoteEdit::Rewrite> NoteEdit::* edit,
               std::string Note::* field, const std::string& text);
  void sync();
  void settle(const NoteEdits& sent, Notes stored, const QString& error);

  std::string path_;
  std::unique_ptr<NotesFile> file_;  // the pool's thread alone uses it
  Notes notes_;                      // with the pending edits made
  NoteEdits pending_;
  bool syncing_ = false;
  bool tried_ = false;
  bool writable_ = false;
  QString error_;
  QTimer timer_;
  QThreadPool pool_;
};

}  // namespace inquest::gui
