#include "gui/models/inbox_model.h"

#include <QDateTime>
#include <algorithm>
#include <span>

#include "gui/models/display.h"

namespace inquest::gui {
namespace {

std::string_view cause_of(const Entry& entry) {
  if (!entry.error.empty()) return Filter::kUnreadable;
  return entry.signature ? std::string_view(entry.signature->cause) : Filter::kNoFinding;
}

// gpu1 must not bring up gpu10, unless it can only be the start of a name.
template <typename Id, typename Names>
void keep_named(std::vector<Id>& ids, const std::string& wanted, Names names_of) {
  if (wanted.empty()) return;
  const auto is_named = [&](Id id) { return std::ranges::binary_search(names_of(id), wanted); };
  const auto has_part = [&](Id id) {
    return std::ranges::any_of(
        names_of(id), [&](const std::string& name) { return name.find(wanted) != std::string::npos; });
  };
  const bool whole = std::ranges::any_of(ids, is_named);
  std::erase_if(ids, [&](Id id) { return whole ? !is_named(id) : !has_part(id); });
}

}  // namespace

Ticket::Ticket(Entry read, std::shared_ptr<const Catalogue> with)
    : entry(std::move(read)), catalogue(std::move(with)), name(shown(file_name(entry.path))) {
  // An error starts with the case's path, or with that of a file in it.
  const std::size_t cause =
      entry.error.starts_with(entry.path) ? entry.error.find_first_not_of(":/ ", entry.path.size()) : 0;
  title = shown(entry.error.empty() ? entry.title : entry.error.substr(std::min(cause, entry.error.size())));
  std::string text = entry.fingerprint + ' ' + entry.place + ' ' + entry.program + ' ';
  text += cause_of(entry);
  if (entry.signature) text += ' ' + entry.signature->id;
  for (const std::string& host : entry.hosts) text += ' ' + host;
  const QString date = seen().date().toString(Qt::ISODate);
  words = (name + ' ' + title + ' ' + date + ' ' + QString::fromStdString(text)).toLower();
}

InboxModel::InboxModel(const Notebook& notebook) : notebook_(notebook) {
  connect(&notebook, &Notebook::changed, this, &InboxModel::on_notes);
}

void InboxModel::add(std::vector<Ticket> tickets) {
  for (Ticket& ticket : tickets) {
    const auto [id, is_new] = ids_.try_emplace(ticket.entry.path, tickets_.size());
    if (is_new) {
      statuses_.push_back(notebook_.note(ticket.entry.path).status);
      places_.emplace_back();
      tickets_.push_back(std::move(ticket));
    } else {
      tickets_[id->second] = std::move(ticket);
    }
  }
  arrange();
}

void InboxModel::remove(const std::vector<std::string>& paths) {
  for (const std::string& path : paths) ids_.erase(path);
  arrange();
}

void InboxModel::set_filter(Filter filter) {
  filter_ = std::move(filter);
  arrange();
}

void InboxModel::set_order(Order order) {
  order_ = order;
  arrange();
}

void InboxModel::set_grouped(bool grouped) {
  grouped_ = grouped;
  arrange();
}

void InboxModel::on_notes(const std::vector<std::string>& paths) {
  bool moved = false;
  QModelIndex last;
  for (const std::string& path : paths) {
    const auto id = ids_.find(path);
    if (id == ids_.end()) continue;
    const Status status = notebook_.note(path).status;
    moved |= std::exchange(statuses_[id->second], status) != status;
    last = index_of(id->second);
  }
  if (moved || paths.size() > 1 || !filter_.words.isEmpty()) {
    arrange();
  } else if (last.isValid()) {
    Q_EMIT dataChanged(last, last);
  }
}

const Ticket* InboxModel::find(const std::string& path) const {
  const auto id = ids_.find(path);
  return id == ids_.end() ? nullptr : &tickets_[id->second];
}

std::vector<std::string> InboxModel::paths() const {
  std::vector<std::string> all;
  all.reserve(ids_.size());
  for (const auto& [path, id] : ids_) all.push_back(path);
  return all;
}

std::vector<InboxModel::Id> InboxModel::filtered() const {
  std::vector<Id> ids;
  ids.reserve(ids_.size());
  for (const auto& [path, id] : ids_) ids.push_back(id);
  keep_named(ids, filter_.node, [&](Id id) { return std::span(tickets_[id].entry.hosts); });
  keep_named(ids, filter_.program, [&](Id id) { return std::span(&tickets_[id].entry.program, 1); });
  const QStringList words = filter_.words.toLower().simplified().split(' ', Qt::SkipEmptyParts);
  const auto passes = [&](Id id) {
    const Entry& entry = tickets_[id].entry;
    const auto has = [&](const QString& word) {
      return tickets_[id].words.contains(word) ||
             QString::fromStdString(notebook_.note(entry.path).text).contains(word, Qt::CaseInsensitive);
    };
    return (filter_.cause.empty() || filter_.cause == cause_of(entry)) &&
           (!filter_.confidence || (entry.signature && entry.confidence == filter_.confidence)) &&
           (filter_.statuses.empty() || std::ranges::count(filter_.statuses, statuses_[id]) > 0) &&
           (!filter_.since || entry.seen >= *filter_.since) &&
           (!filter_.until || entry.seen < *filter_.until) && std::ranges::all_of(words, has);
  };
  std::erase_if(ids, [&](Id id) { return !passes(id); });
  return ids;
}

void InboxModel::arrange() {
  Q_EMIT layoutAboutToBeChanged();
  std::vector<Id> ids = filtered();
  passing_ = ids.size();
  std::ranges::sort(ids, std::greater(),
                    [&](Id id) { return std::tie(tickets_[id].entry.seen, tickets_[id].entry.path); });
  threads_.clear();
  std::unordered_map<std::string_view, std::size_t> by_fingerprint;
  for (const Id id : ids) {
    const std::string& fingerprint = tickets_[id].entry.fingerprint;
    const auto [known, is_new] = by_fingerprint.try_emplace(fingerprint, threads_.size());
    if (is_new || !grouped_ || fingerprint.empty()) {
      threads_.push_back({id});
      continue;
    }
    Thread& thread = threads_[known->second];
    thread.fresh += statuses_[thread.head] == Status::fresh ? 1 : 0;
    thread.duplicates.push_back(std::exchange(thread.head, id));
  }
  if (order_ == Order::most_duplicates)
    std::ranges::stable_sort(threads_, std::greater(),
                             [](const Thread& thread) { return thread.duplicates.size(); });

  std::ranges::fill(places_, Place());
  for (int number = 0; const Thread& thread : threads_) {
    places_[thread.head] = {number};
    for (int row = 0; const Id id : thread.duplicates) places_[id] = {number, row++};
    ++number;
  }
  const QModelIndexList before = persistentIndexList();
  QModelIndexList after;
  for (const QModelIndex& old : before) after.push_back(index_of(old.internalId()));
  changePersistentIndexList(before, after);
  Q_EMIT layoutChanged();
}

QModelIndex InboxModel::index_of(Id id) const {
  const auto [thread, row] = places_[id];
  return thread < 0 ? QModelIndex() : createIndex(row < 0 ? thread : row, 0, id);
}

QModelIndex InboxModel::index_of(const std::string& path) const {
  const auto id = ids_.find(path);
  return id == ids_.end() ? QModelIndex() : index_of(id->second);
}

int InboxModel::new_duplicates(const QModelIndex& index) const {
  return rowCount(index) > 0 ? threads_[index.row()].fresh : 0;
}

QModelIndex InboxModel::index(int row, int column, const QModelIndex& parent) const {
  if (!hasIndex(row, column, parent)) return {};
  return createIndex(row, column,
                     parent.isValid() ? threads_[parent.row()].duplicates[row] : threads_[row].head);
}

QModelIndex InboxModel::parent(const QModelIndex& child) const {
  if (!child.isValid()) return {};
  const auto [thread, row] = places_[child.internalId()];
  return row < 0 ? QModelIndex() : index_of(threads_[thread].head);
}

int InboxModel::rowCount(const QModelIndex& parent) const {
  if (!parent.isValid()) return static_cast<int>(threads_.size());
  const auto [thread, row] = places_[parent.internalId()];
  return thread < 0 || row >= 0 ? 0 : static_cast<int>(threads_[thread].duplicates.size());
}

QVariant InboxModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  const Ticket& it = ticket(index);
  const QString standing = shown(it.entry.signature ? to_string(it.entry.confidence) : cause_of(it.entry));
  if (role == Qt::DisplayRole) return it.name;
  if (role == Qt::AccessibleTextRole)
    return QStringList{it.name, it.title, standing, label_of(note(index).status)}.join(", ");
  if (role == Qt::ToolTipRole) return plain_tip(it.title + '\n' + shown(it.entry.path));
  return {};
}

}  // namespace inquest::gui
