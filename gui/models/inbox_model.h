#pragma once

#include <QAbstractItemModel>
#include <QDateTime>
#include <deque>
#include <optional>

#include "analyzer/triage/entry.h"
#include "gui/models/notebook.h"

namespace inquest::gui {

// One case of the inbox.
struct Ticket {
  // Does the work on its texts, so it is best made in the background.
  Ticket(Entry read, std::shared_ptr<const Catalogue> with);

  [[nodiscard]] QDateTime seen() const {
    return QDateTime::fromSecsSinceEpoch(entry.seen.time_since_epoch().count());
  }

  Entry entry;
  std::shared_ptr<const Catalogue> catalogue;  // that the entry points into
  QString name;
  QString title;  // or why it cannot be read
  QString words;  // all that a search looks at, in lower case
};

// What is empty lets everything through.
struct Filter {
  static constexpr std::string_view kNoFinding = "no finding";
  static constexpr std::string_view kUnreadable = "unreadable";

  QString words;      // each must occur
  std::string cause;  // a class, or one of the two above
  std::optional<Confidence> confidence;
  std::vector<Status> statuses;
  std::string node;  // both a whole name, or a part if no case has that name
  std::string program;
  std::optional<std::chrono::sys_seconds> since;
  std::optional<std::chrono::sys_seconds> until;

  bool operator==(const Filter&) const = default;
};

// The cases that pass the filter. The oldest with a fingerprint heads a thread, and its duplicates are its
// children, newest first. An index stays with its case through every change.
class InboxModel : public QAbstractItemModel {
  Q_OBJECT

 public:
  enum class Order { newest, most_duplicates };

  explicit InboxModel(const Notebook& notebook);

  // Each replaces the ticket with the same path, if there is one.
  void add(std::vector<Ticket> tickets);
  void remove(const std::vector<std::string>& paths);

  void set_filter(Filter filter);
  void set_order(Order order);
  void set_grouped(bool grouped);

  // All of them, whatever the filter.
  [[nodiscard]] const Ticket* find(const std::string& path) const;
  [[nodiscard]] std::vector<std::string> paths() const;
  [[nodiscard]] std::size_t size() const { return ids_.size(); }

  [[nodiscard]] std::size_t passing() const { return passing_; }
  [[nodiscard]] QModelIndex index_of(const std::string& path) const;
  [[nodiscard]] const Ticket& ticket(const QModelIndex& index) const { return tickets_[index.internalId()]; }
  [[nodiscard]] const Note& note(const QModelIndex& index) const {
    return notebook_.note(ticket(index).entry.path);
  }
  [[nodiscard]] int new_duplicates(const QModelIndex& index) const;

  [[nodiscard]] QModelIndex index(int row, int column, const QModelIndex& parent = {}) const override;
  [[nodiscard]] QModelIndex parent(const QModelIndex& child) const override;
  [[nodiscard]] int rowCount(const QModelIndex& parent = {}) const override;
  [[nodiscard]] int columnCount(const QModelIndex& /*parent*/ = {}) const override { return 1; }
  [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override;

 private:
  using Id = quintptr;
  struct Thread {
    Id head;
    std::vector<Id> duplicates;
    int fresh = 0;  // of the duplicates
  };
  struct Place {
    int thread = -1;  // negative for a ticket that is not shown
    int row = -1;     // negative for a head
  };

  [[nodiscard]] std::vector<Id> filtered() const;
  [[nodiscard]] QModelIndex index_of(Id id) const;
  void arrange();
  void on_notes(const std::vector<std::string>& paths);

  const Notebook& notebook_;
  std::deque<Ticket> tickets_;
  std::unordered_map<std::string, Id> ids_;  // of those that have not been removed
  std::vector<Status> statuses_;             // both by ID
  std::vector<Place> places_;
  std::vector<Thread> threads_;
  std::size_t passing_ = 0;
  Filter filter_;
  Order order_ = Order::newest;
  bool grouped_ = true;
};

}  // namespace inquest::gui
