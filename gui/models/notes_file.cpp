#include "gui/models/notes_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "analyzer/read/input_error.h"
#include "collector/store/database.h"
#include "gui/models/identity.h"

namespace inquest::gui {
namespace {

using store::Database;
using store::Integer;
using store::Statement;

constexpr Integer kApplicationId = 0x494e5144;  // "INQD"
constexpr Integer kVersion = 1;
constexpr int kLockWaitMs = 5000;

constexpr const char* kTables = R"(
CREATE TABLE note (
  path TEXT PRIMARY KEY,
  listed INTEGER NOT NULL,
  status TEXT NOT NULL,
  text TEXT NOT NULL,
  reply TEXT NOT NULL,
  revision INTEGER NOT NULL,
  identity TEXT NOT NULL
);
CREATE INDEX note_by_identity ON note (identity);
CREATE INDEX note_by_revision ON note (revision);
)";

// Rolls back unless it is committed.
class Transaction {
 public:
  explicit Transaction(const Database& database) : database_(database) {
    database.execute("BEGIN IMMEDIATE");
  }
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction() {
    if (sqlite3_get_autocommit(database_.get()) == 0)
      sqlite3_exec(database_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
  }

  void commit() const { database_.execute("COMMIT"); }

 private:
  const Database& database_;
};

Integer number(const Database& database, const std::string& query) {
  Statement statement(database, query);
  Integer value = 0;
  if (statement.step()) statement.read(value);
  return value;
}

// Throws unless the file is of this format, or has nothing in it yet.
bool is_blank(const Database& database) {
  const Integer application = number(database, "PRAGMA application_id");
  if (application == 0 && number(database, "SELECT count(*) FROM sqlite_master") == 0) return true;
  if (application != kApplicationId) throw store::StoreError("this is not a notes file of Inquest's");
  if (const Integer version = number(database, "PRAGMA user_version"); version > kVersion) {
    throw store::StoreError(
        fmt::format("these notes are of format {}, from a newer Inquest; this one reads up to format {}",
                    version, kVersion));
  }
  return false;
}

Note read_note(Statement& row) {
  Note note;
  Integer listed = 0;
  std::string status;
  row.read(listed);
  row.read(status);
  row.read(note.text);
  row.read(note.reply);
  row.read(note.identity);
  note.listed = listed != 0;
  const auto* known = std::ranges::find(kStatusNames, status);
  if (known != kStatusNames.end()) note.status = static_cast<Status>(known - kStatusNames.begin());
  return note;
}

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

void rewrite(std::string& text, const NoteEdit::Rewrite& change) {
  if (text == change.before || text == change.after) {
    text = change.after;
    return;
  }
  const std::vector<std::string> before = lines_of(change.before);
  const std::vector<std::string> after = lines_of(change.after);
  std::vector<std::string> lines = lines_of(text);
  const auto has = [](const auto& some, const std::string& line) {
    return std::ranges::count(some, line) > 0;
  };
  std::erase_if(lines, [&](const std::string& line) { return has(before, line) && !has(after, line); });
  for (const std::string& line : after) {
    if (!has(before, line) && !has(lines, line)) lines.push_back(line);
  }
  text = fmt::to_string(fmt::join(lines, "\n"));
}

// A ticket that was only edited cannot be told from another, so the old words stay in sight. Its status does
// not, and its reply cannot be sent to the wrong person.
Note successor_of(const Note& old) {
  Note note;
  if (!old.text.empty()) note.text = "Notes from before this file was replaced:\n" + old.text + '\n';
  if (!old.reply.empty()) note.text += "The reply from before this file was replaced:\n" + old.reply;
  return note;
}

// The changes of one transaction.
class Revision {
 public:
  explicit Revision(const Database& database)
      : number_(number(database, "SELECT max(revision) FROM note") + 1),
        select_(database, "SELECT listed, status, text, reply, identity FROM note WHERE path = ?"),
        find_(database,
              "SELECT path FROM note WHERE identity = ? AND (status != 'new' OR text != '' OR reply != '')"),
        replace_(database, "INSERT OR REPLACE INTO note VALUES (?, ?, ?, ?, ?, ?, ?)") {}

  Note load(const std::string& path) {
    Note note;
    select_.bind(path);
    while (select_.step()) note = read_note(select_);
    return note;
  }

  void store(const std::string& path, const Note& note) {
    const std::string status(kStatusNames.at(static_cast<std::size_t>(note.status)));
    replace_.bind(path);
    replace_.bind(Integer{note.listed});
    replace_.bind(status);
    replace_.bind(note.text);
    replace_.bind(note.reply);
    replace_.bind(number_);
    replace_.bind(note.identity);
    replace_.step();
  }

  // That of the ticket which is at the path now. `old` is the one that the path has.
  Note note_for(const std::string& path, const std::string& identity, Note old) {
    const bool replaced = !old.identity.empty() && !has_identity(path, old.identity);
    if (!replaced && !old.is_blank()) return old;
    if (replaced && !old.is_blank()) {
      // The old ticket may yet turn up elsewhere.
      old.listed = false;
      store("replaced:" + old.identity, old);
    }
    return take_from_former_path(identity).value_or(replaced ? successor_of(old) : old);
  }

 private:
  // A copy takes nothing from its original.
  std::optional<Note> take_from_former_path(const std::string& identity) {
    std::vector<std::string> paths;
    find_.bind(identity);
    while (find_.step()) find_.read(paths.emplace_back());
    for (const std::string& path : paths) {
      if (has_identity(path, identity)) continue;
      Note note = load(path);
      store(path, {.listed = !identity_of(path).empty()});
      note.listed = true;
      return note;
    }
    return std::nullopt;
  }

  Integer number_;
  Statement select_;
  Statement find_;
  Statement replace_;
};

}  // namespace

void NoteEdit::apply_to(Note& note) const {
  note.listed = listed.value_or(note.listed);
  note.status = status.value_or(note.status);
  if (text) rewrite(note.text, *text);
  if (reply) rewrite(note.reply, *reply);
  note.identity = identity.value_or(note.identity);
}

NotesFile::NotesFile(std::string path) : path_(std::move(path)) {
  try {
    database_ = std::make_unique<Database>(path_, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
    prepare();
  } catch (const store::StoreError& error) {
    throw InputError(path_, error.what());
  }
}

NotesFile::~NotesFile() = default;

// The journal stays SQLite's default: a write-ahead log does not work in a home folder on NFS.
void NotesFile::prepare() {
  sqlite3_busy_timeout(database_->get(), kLockWaitMs);
  const Transaction transaction(*database_);
  if (!is_blank(*database_)) return;
  database_->execute(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}; {}", kApplicationId,
                                 kVersion, kTables)
                         .c_str());
  transaction.commit();
}

void NotesFile::write(const NoteEdits& edits) {
  const Transaction transaction(*database_);
  // A newer Inquest may have upgraded the file since it was opened.
  is_blank(*database_);
  Revision revision(*database_);
  for (const auto& [path, edit] : edits) {
    Note note = revision.load(path);
    if (edit.identity && edit.identity != note.identity) note = revision.note_for(path, *edit.identity, note);
    edit.apply_to(note);
    revision.store(path, note);
  }
  transaction.commit();
}

Notes NotesFile::exchange(const NoteEdits& edits) {
  try {
    if (!edits.empty()) write(edits);
    Notes changed;
    Statement select(
        *database_,
        "SELECT path, revision, listed, status, text, reply, identity FROM note WHERE revision > ?");
    select.bind(revision_);
    Integer latest = revision_;
    while (select.step()) {
      std::string path;
      Integer revision = 0;
      select.read(path);
      select.read(revision);
      changed[path] = read_note(select);
      latest = std::max(latest, revision);
    }
    revision_ = latest;
    return changed;
  } catch (const store::StoreError& error) {
    throw InputError(path_, error.what());
  }
}

}  // namespace inquest::gui
