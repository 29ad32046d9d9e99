#pragma once

#include <QFileSystemWatcher>
#include <filesystem>
#include <list>
#include <mutex>
#include <unordered_set>

#include "gui/models/inbox_model.h"
#include "gui/models/open_case.h"
#include "gui/models/preferences.h"
#include "gui/models/tasks.h"

namespace inquest::gui {

// All that a window works on: the catalogue, the notes, and the inbox with the ways into it.
class Desk : public QObject {
  Q_OBJECT

 public:
  // What a folder that is no case folder stands for.
  enum class Folder { queue, one_job };

  // `home` holds the notes, pasted tickets and the desk's own signatures. The cases that the notes list are
  // read again.
  explicit Desk(std::filesystem::path home);
  ~Desk() override;

  [[nodiscard]] Workers& workers() { return workers_; }
  [[nodiscard]] Notebook& notebook() { return notebook_; }
  [[nodiscard]] Preferences& preferences() { return *preferences_; }
  [[nodiscard]] InboxModel& inbox() { return inbox_; }
  [[nodiscard]] const Shared<Catalogue>& catalogue() const { return catalogue_; }

  // The catalogue's folders. A new signature goes into the last.
  [[nodiscard]] const std::vector<std::filesystem::path>& signature_folders() const { return folders_; }

  void open(const std::vector<std::string>& paths, Folder folder = Folder::queue);
  // Keeps the text in a file, and opens that.
  void paste(const QString& text);
  // From the inbox only: files and notes stay.
  void remove(const std::vector<std::string>& paths);
  // Reads the catalogue again, and then every case.
  void reload();

  // The case in view. It and the one that has been asked for are kept whole when they are read.
  void set_viewed(const std::string& path) { viewed_ = path; }
  // Such a case, for as long as `refreshed` and `arrived` announce it. Otherwise null.
  [[nodiscard]] Shared<OpenCase> just_read(const std::string& path) const;

  void set_watched(const std::vector<std::string>& folders);
  [[nodiscard]] const std::vector<std::string>& watched() const { return watched_; }

 Q_SIGNALS:
  // The first case that the user has asked for is now in the inbox.
  void arrived(const std::string& path);
  // These have been read, for the first time or anew.
  void refreshed(const std::vector<std::string>& paths);
  void catalogue_changed();
  void problem(const QString& message);

 private:
  // Differs once a file or a folder has been written to.
  using Stamp = std::pair<std::int64_t, std::int64_t>;
  struct Listing {
    std::vector<std::pair<std::string, Stamp>> entries;
    QStringList problems;
  };

  struct Reading {
    Ticket ticket;
    std::string identity;
    Shared<OpenCase> whole;  // null for most
  };

  static Reading read_one(const std::string& path, const Shared<Catalogue>& catalogue, bool whole);
  static Stamp stamp_of(const std::string& path);
  void admit(const Listing& listing);
  void read(const std::vector<std::string>& paths, int priority);
  void collect();
  void stop_reading();
  void follow_notes(const std::vector<std::string>& paths);
  void scan();
  void take_scan(const Listing& listing);
  void identify(const std::vector<std::string>& paths);
  Task& new_task();

  std::filesystem::path home_;
  std::vector<std::filesystem::path> folders_;
  Shared<Catalogue> catalogue_;
  std::shared_ptr<Preferences> preferences_ = Preferences::shared();
  Workers workers_;
  Notebook notebook_;
  InboxModel inbox_;
  std::list<Task> tasks_;

  std::shared_ptr<Errand> reading_;
  std::unordered_multiset<std::string> queued_;
  std::unordered_set<std::string> asked_for_;  // their failures are announced
  std::string wanted_;
  std::string viewed_;
  std::int64_t read_so_far_ = 0;
  std::mutex finished_lock_;
  std::vector<Reading> finished_;
  std::vector<Shared<OpenCase>> just_read_;
  QTimer collect_timer_;

  std::vector<std::string> watched_;
  std::unordered_map<std::string, Stamp> stamps_;
  QStringList scan_problems_;
  bool notes_opened_ = false;
  Task scan_;
  QFileSystemWatcher watcher_;
  QTimer scan_timer_;

  QThreadPool readers_;
};

}  // namespace inquest::gui
