#include "collector/store/record_file.h"

#include <fmt/format.h>
#include <sqlite3.h>

#include <cerrno>
#include <climits>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <memory>
#include <utility>

#include "collector/store/database.h"
#include "schema_text.h"

namespace inquest::store {
namespace {

// As in schema.sql.
constexpr Integer kApplicationId = 0x494e5153;
constexpr Integer kVersion = 1;

constexpr std::string_view kMagic{"SQLite format 3\0", 16};
constexpr std::size_t kHeaderBytes = 100;
constexpr std::uintmax_t kLargestFile = std::uintmax_t{16} << 30;

template <typename Row>
constexpr std::size_t kColumns = std::tuple_size_v<decltype(Row::columns(std::declval<Row&>()))>;

template <typename Row>
void insert(const Database& database, const std::vector<Row>& rows) {
  if (rows.empty()) return;
  const std::vector<char> marks(kColumns<Row>, '?');
  Statement statement(database,
                      fmt::format("INSERT INTO {} VALUES ({})", Row::kTable, fmt::join(marks, ",")));
  for (const Row& row : rows) {
    std::apply([&](const auto&... value) { (statement.bind(value), ...); }, Row::columns(row));
    statement.step();
  }
}

template <typename Row>
void select(const Database& database, std::uintmax_t file_size, std::vector<Row>& rows) {
  Statement statement(database, fmt::format("SELECT * FROM {} ORDER BY rowid", Row::kTable));
  if (sqlite3_column_count(statement.get()) < static_cast<int>(kColumns<Row>)) {
    throw StoreError(fmt::format("the table {} lacks columns", Row::kTable));
  }
  while (statement.step()) {
    std::apply([&](auto&... value) { (statement.read(value), ...); }, Row::columns(rows.emplace_back()));
    // As it can with computed columns, or pages that are linked twice.
    if (statement.text_read() + (rows.size() * kColumns<Row>) > file_size)
      throw StoreError(fmt::format("the table {} expands past the size of the file", Row::kTable));
  }
}

std::string header_of(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw StoreError(std::strerror(errno));
  std::string header(kHeaderBytes, '\0');
  header.resize(file.read(header.data(), kHeaderBytes).gcount());
  return header;
}

bool starts_as_database(std::string_view header) {
  return header.size() >= 6 && kMagic.starts_with(header.substr(0, kMagic.size()));
}

// SQLite would call a short file "malformed", which does not tell the user to copy it again.
void check_header(const std::string& header, std::uintmax_t size) {
  if (header.empty()) throw StoreError("the file is empty");
  if (!starts_as_database(header)) throw StoreError("it is not a SQLite database");
  if (header.size() < kHeaderBytes) throw StoreError("the file is cut off");
  const auto number = [&](std::size_t offset, std::size_t bytes) {
    Integer value = 0;
    for (const unsigned char byte : header.substr(offset, bytes)) value = value << 8 | byte;
    return value;
  };
  if (number(68, 4) != kApplicationId)
    throw StoreError("it is a SQLite database, but not a record of Inquest");
  if (number(60, 4) > kVersion) {
    throw StoreError(
        fmt::format("it has format {}, and this Inquest reads up to {}: upgrade", number(60, 4), kVersion));
  }
  if (size > kLargestFile) throw StoreError("the file is larger than the limit of 16 GiB");
  if (const Integer whole = number(16, 2) * number(28, 4); std::cmp_less(size, whole)) {
    throw StoreError(fmt::format("the file is cut off: it has {} of {} bytes", size, whole));
  }
}

std::string immutable_uri(const std::string& path) {
  std::string uri = "file://";
  for (const unsigned char letter : std::filesystem::absolute(path).string()) {
    uri += letter == '/' ? "/" : fmt::format("%{:02x}", letter);
  }
  return uri + "?immutable=1";
}

enum class Tables { all, nodes };

Record read_rows(const Database& database, std::uintmax_t file_size, Tables tables = Tables::all) {
  try {
    // A stranger's file could hide endless work in a view or a virtual table.
    sqlite3_db_config(database.get(), SQLITE_DBCONFIG_DEFENSIVE, 1, nullptr);
    sqlite3_db_config(database.get(), SQLITE_DBCONFIG_ENABLE_VIEW, 0, nullptr);
    sqlite3_db_config(database.get(), SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, nullptr);
    sqlite3_drop_modules(database.get(), nullptr);
    sqlite3_limit(database.get(), SQLITE_LIMIT_LENGTH,
                  static_cast<int>(std::min<std::uintmax_t>(file_size, INT_MAX)));
    database.execute("PRAGMA cell_size_check = ON");
    Record record;
    if (tables == Tables::nodes) {
      select(database, file_size, record.nodes);
    } else {
      std::apply([&](auto&... rows) { (select(database, file_size, rows), ...); }, Record::tables(record));
    }
    if (record.nodes.empty()) throw StoreError("it names no node");
    return record;
  } catch (const StoreError& error) {
    throw StoreError(fmt::format("the record is damaged: {}", error.what()));
  }
}

Record read_file(const std::string& path, Tables tables) {
  const std::string header = header_of(path);
  check_header(header, std::filesystem::file_size(path));
  return read_rows(Database(immutable_uri(path), SQLITE_OPEN_READONLY | SQLITE_OPEN_URI),
                   std::filesystem::file_size(path), tables);
}

}  // namespace

Words split_words(std::string_view joined) {
  Words words;
  while (!joined.empty()) {
    words.emplace_back(joined.substr(0, joined.find('\0')));
    joined.remove_prefix(std::min(joined.size(), words.back().size() + 1));
  }
  return words;
}

void append(const Record& more, Record& to) {
  std::apply(
      [&](auto&... tables) {
        const auto extend = [&]<typename Rows>(Rows& rows) {
          const auto& extra = std::get<const Rows&>(Record::tables(more));
          rows.insert(rows.end(), extra.begin(), extra.end());
        };
        (extend(tables), ...);
      },
      Record::tables(to));
}

std::string serialize(const Record& record) {
  const Database database(":memory:", SQLITE_OPEN_READWRITE);
  database.execute("PRAGMA journal_mode = OFF; BEGIN");
  database.execute(kSchema);
  std::apply([&](const auto&... rows) { (insert(database, rows), ...); }, Record::tables(record));
  database.execute("COMMIT");
  sqlite3_int64 size = 0;
  const std::unique_ptr<unsigned char, decltype(&sqlite3_free)> bytes(
      sqlite3_serialize(database.get(), "main", &size, 0), &sqlite3_free);
  if (!bytes) throw StoreError("out of memory");
  return {reinterpret_cast<const char*>(bytes.get()), static_cast<std::size_t>(size)};
}

bool looks_like_database(const std::string& path) {
  return starts_as_database(header_of(path));
}

Record read_record(const std::string& path) {
  return read_file(path, Tables::all);
}

Node read_first_node(const std::string& path) {
  return read_file(path, Tables::nodes).nodes.front();
}

Record deserialize(std::string bytes) {
  check_header(bytes.substr(0, kHeaderBytes), bytes.size());
  const Database database(":memory:", SQLITE_OPEN_READWRITE);
  database.check(sqlite3_deserialize(database.get(), "main", reinterpret_cast<unsigned char*>(bytes.data()),
                                     std::ssize(bytes), std::ssize(bytes), SQLITE_DESERIALIZE_READONLY));
  return read_rows(database, bytes.size());
}

}  // namespace inquest::store
