#include "gui/models/notebook.h"

#include <QCoreApplication>
#include <QEvent>

#include "analyzer/report/phrases.h"
#include "gui/models/display.h"

namespace inquest::gui {
namespace {

constexpr int kWriteAfterMs = 200;
constexpr int kPollMs = 1000;

}  // namespace

QString label_of(Status status) {
  return shown(capitalised(std::string(kStatusNames.at(static_cast<std::size_t>(status)))));
}

Notebook::Notebook(std::string path) : path_(std::move(path)) {
  pool_.setMaxThreadCount(1);
  timer_.setSingleShot(true);
  connect(&timer_, &QTimer::timeout, this, &Notebook::sync);
  sync();
}

Notebook::~Notebook() {
  blockSignals(true);
  flush();
}

const Note* Notebook::find(const std::string& path) const {
  const auto found = notes_.find(path);
  return found == notes_.end() ? nullptr : &found->second;
}

const Note& Notebook::note(const std::string& path) const {
  static const Note blank;
  const Note* found = find(path);
  return found ? *found : blank;
}

void Notebook::set_listed(const std::vector<std::string>& paths, bool listed) {
  for (const std::string& path : paths) pending_[path].listed = notes_[path].listed = listed;
  schedule(paths);
}

void Notebook::set_status(const std::vector<std::string>& paths, Status status) {
  for (const std::string& path : paths) pending_[path].status = notes_[path].status = status;
  schedule(paths);
}

void Notebook::set_identities(const Identities& identities) {
  for (const auto& [path, identity] : identities) {
    if (!identity.empty() && identity != note(path).identity) pending_[path].identity = identity;
  }
  write_soon();
}

void Notebook::set_text(const std::string& path, const std::string& text) {
  rewrite(path, &NoteEdit::text, &Note::text, text);
}

void Notebook::set_reply(const std::string& path, const std::string& reply) {
  rewrite(path, &NoteEdit::reply, &Note::reply, reply);
}

void Notebook::rewrite(const std::string& path, std::optional<NoteEdit::Rewrite> NoteEdit::* edit,
                       std::string Note::* field, const std::string& text) {
  std::string& current = notes_[path].*field;
  if (current == text) return;
  std::optional<NoteEdit::Rewrite>& change = pending_[path].*edit;
  change = {change ? change->before : current, text};
  current = text;
  schedule({path});
}

void Notebook::write_soon() {
  if (timer_.remainingTime() > kWriteAfterMs) timer_.start(kWriteAfterMs);
}

void Notebook::schedule(const std::vector<std::string>& paths) {
  write_soon();
  Q_EMIT changed(paths);
}

void Notebook::sync() {
  if (std::exchange(syncing_, true)) return;
  pool_.start([this, sent = pending_] {
    Notes stored;
    QString error;
    try {
      if (!file_) file_ = std::make_unique<NotesFile>(path_);
      stored = file_->exchange(sent);
    } catch (const std::exception& failure) {
      error = shown(failure.what());
    }
    QMetaObject::invokeMethod(
        this, [this, sent, stored, error]() mutable { settle(sent, std::move(stored), error); });
  });
}

void Notebook::settle(const NoteEdits& sent, Notes stored, const QString& error) {
  syncing_ = false;
  const bool first = !std::exchange(tried_, true) || (!writable_ && error.isEmpty());
  writable_ |= error.isEmpty();
  std::vector<std::string> paths;
  for (auto& [path, note] : stored) {
    const auto waiting = pending_.find(path);
    const auto written = sent.find(path);
    if (written != sent.end() && written->second == waiting->second) {
      pending_.erase(waiting);
    } else if (waiting != pending_.end()) {
      // What was typed meanwhile goes on top of what is stored now.
      NoteEdit& edit = waiting->second;
      const NoteEdit done = written == sent.end() ? NoteEdit() : written->second;
      if (edit.text && done.text) edit.text->before = done.text->after;
      if (edit.reply && done.reply) edit.reply->before = done.reply->after;
      const Note base = note;
      edit.apply_to(note);
      if (edit.text) edit.text = {base.text, note.text};
      if (edit.reply) edit.reply = {base.reply, note.reply};
    }
    notes_[path] = std::move(note);
    paths.push_back(path);
  }
  timer_.start(pending_.empty() || !error.isEmpty() ? kPollMs : kWriteAfterMs);
  if (!paths.empty()) Q_EMIT changed(paths);
  if (std::exchange(error_, error) != error && !error.isEmpty()) Q_EMIT failed(error);
  if (first) Q_EMIT opened();
}

QString Notebook::flush() {
  const auto finish = [this] {
    pool_.waitForDone();
    QCoreApplication::sendPostedEvents(this, QEvent::MetaCall);
  };
  finish();
  if (pending_.empty() || !writable_) return {};
  sync();
  finish();
  return error_;
}

}  // namespace inquest::gui
