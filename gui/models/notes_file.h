#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace inquest::store {
class Database;
}

namespace inquest::gui {

enum class Status { fresh, open, waiting, answered, closed };

// As the file stores them.
inline constexpr std::array<std::string_view, 5> kStatusNames = {"new", "open", "waiting", "answered",
                                                                 "closed"};

// What the staff have added to one case.
struct Note {
  bool listed = true;  // in the inbox
  Status status = Status::fresh;
  std::string text;
  std::string reply;     // empty until the draft is edited
  std::string identity;  // of the ticket that it is about

  [[nodiscard]] bool is_blank() const { return status == Status::fresh && text.empty() && reply.empty(); }
};

// A change to a note. A text comes with the one that it was made from, which tells whether another window has
// changed it since.
struct NoteEdit {
  struct Rewrite {
    std::string before;
    std::string after;

    bool operator==(const Rewrite&) const = default;
  };

  std::optional<bool> listed;
  std::optional<Status> status;
  std::optional<Rewrite> text;
  std::optional<Rewrite> reply;
  std::optional<std::string> identity;

  // Where the note's text is no longer `before`, the lines of both windows are kept.
  void apply_to(Note& note) const;

  bool operator==(const NoteEdit&) const = default;
};

// Both by the case's path.
using Notes = std::unordered_map<std::string, Note>;
using NoteEdits = std::unordered_map<std::string, NoteEdit>;

// The SQLite file of the notes, which docs/desk.md describes. Any number of processes may have it open.
class NotesFile {
 public:
  // Makes the file if there is none. Throws InputError for one that is foreign, damaged or newer, and leaves
  // that as it is.
  explicit NotesFile(std::string path);
  ~NotesFile();

  // Stores all of the edits or none. Returns the notes that any window has changed since the last call.
  // With a new identity, a note stays with its ticket: it comes from where that was moved from, or is set
  // aside
  // if another has taken the path. Throws InputError.
  Notes exchange(const NoteEdits& edits);

 private:
  void prepare();
  void write(const NoteEdits& edits);

  std::string path_;
  std::unique_ptr<store::Database> database_;
  std::int64_t revision_ = 0;
};

}  // namespace inquest::gui
