#include "collector/store/record_file.h"

#include <fmt/format.h>
#include <sqlite3.h>

#include <cerrno>
#include <charconv>
#include <climits>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <limits>
#include <memory>
#include <utility>

#include "collector/store/by_id.h"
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
constexpr std::uintmax_t kMostSharing = 1000;

// SQLite would count its memory under one lock, for which threads queue. Only before its first use can it be
// told not to.
[[maybe_unused]] const int kUncounted = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);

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

// A small file could give each of many processes one huge variable.
void check_sharing(const Record& record, std::uintmax_t file_size) {
  const ById programs(record.programs);
  const ById variables(record.variables);
  std::uintmax_t bytes = 0;
  for (const Process& process : record.processes) {
    for (const Integer id : process.variables) {
      if (const Variable* variable = variables.find(id))
        bytes += variable->name.size() + variable->value.size();
    }
    if (const Program* program = programs.find(process.program)) {
      bytes += program->limits.size() + program->command.size();
      for (const MaybeText* text : {&program->mpi_library, &program->mpi_version})
        bytes += *text ? (*text)->size() : 0;
    }
  }
  if (bytes > file_size * kMostSharing)
    throw StoreError("what its processes share expands past the limit of 1,000 times the size of the file");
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
    // Each page is read once, so a larger cache would only take fresh memory.
    database.execute("PRAGMA cell_size_check = ON; PRAGMA cache_size = 16");
    Record record;
    if (tables == Tables::nodes) {
      select(database, file_size, record.nodes);
    } else {
      std::apply([&](auto&... rows) { (select(database, file_size, rows), ...); }, Record::tables(record));
    }
    check_sharing(record, file_size);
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

std::string to_array(const Numbers& numbers) {
  std::string array = "[";
  for (const Integer number : numbers) {
    if (array.size() > 1) array += ',';
    const fmt::format_int digits(number);
    array.append(digits.data(), digits.size());
  }
  return array += ']';
}

// Most of a large job's bytes pass through here, where a JSON library would take ten times as long.
Numbers from_array(std::string_view array) {
  const auto check = [](bool holds) {
    if (!holds) throw StoreError("a list is not an array of integers");
  };
  check(array.starts_with('[') && array.ends_with(']'));
  if (array.size() == 2) return {};
  thread_local Numbers numbers;
  numbers.resize(std::max(numbers.size(), array.size() / 2));
  Integer* next = numbers.data();
  const char* const last = &array.back();
  for (const char* at = array.data(); at != last; ++next) {
    // Nearly all are positive.
    const char* end = ++at;
    std::uint64_t value = 0;
    for (unsigned digit = 0; (digit = *end - '0') < 10; ++end) value = (value * 10) + digit;
    *next = static_cast<Integer>(value);
    if (end == at || end - at > std::numeric_limits<std::uint64_t>::digits10 || *next < 0) {
      const auto result = std::from_chars(at, last, *next);
      check(result.ec == std::errc());
      end = result.ptr;
    }
    check(*end == ',' || end == last);
    at = end;
  }
  return {numbers.data(), next};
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
