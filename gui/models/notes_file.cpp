#include "gui/models/notes_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "analyzer/read/input_error.h"
#include "collector/store/database.h"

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
  revision INTEGER NOT NULL
);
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

}  // namespace

void NoteEdit::apply_to(Note& note) const {
  note.listed = listed.value_or(note.listed);
  note.status = status.value_or(note.status);
  if (text) rewrite(note.text, *text);
  if (reply) rewrite(note.reply, *reply);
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
  const Integer revision = number(*database_, "SELECT max(revision) FROM note") + 1;
  Statement select(*database_, "SELECT listed, status, text, reply FROM note WHERE path = ?");
  Statement replace(*database_, "INSERT OR REPLACE INTO note VALUES (?, ?, ?, ?, ?, ?)");
  for (const auto& [path, edit] : edits) {
    Note note;
    select.bind(path);
    while (select.step()) note = read_note(select);
    edit.apply_to(note);
    const std::string status(kStatusNames.at(static_cast<std::size_t>(note.status)));
    replace.bind(path);
    replace.bind(Integer{note.listed});
    replace.bind(status);
    replace.bind(note.text);
    replace.bind(note.reply);
    replace.bind(revision);
    replace.step();
  }
  transaction.commit();
}

Notes NotesFile::exchange(const NoteEdits& edits) {
  try {
    if (!edits.empty()) write(edits);
    Notes changed;
    Statement select(*database_,
                     "SELECT path, revision, listed, status, text, reply FROM note WHERE revision > ?");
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
