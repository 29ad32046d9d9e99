#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

#include "collector/store/rows.h"

namespace inquest::store {

inline constexpr std::string_view kExtension = ".sqlite";

// The message is the cause alone, without the file's name.
class StoreError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Words that each end in a NUL, as in /proc/PID/cmdline.
Words split_words(std::string_view joined);

// To and from JSON, as SQLite's own functions write it. Other text throws StoreError.
std::string to_array(const Numbers& numbers);
Numbers from_array(std::string_view array);

// Adds the rows as they are, without renumbering them.
void append(const Record& more, Record& to);

// The bytes of a database file. It is built in memory, so no file system is ever asked for a lock.
std::string serialize(const Record& record);

// Whether a file starts as a SQLite database does, however short it is.
bool looks_like_database(const std::string& path);

// Never writes or locks. Throws StoreError for a file that is missing, cut off, damaged, foreign or newer.
Record read_record(const std::string& path);

// The same, for only the first row of the nodes.
Node read_first_node(const std::string& path);

// The same for the bytes of a file.
Record deserialize(std::string bytes);

}  // namespace inquest::store
