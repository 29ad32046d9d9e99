#pragma once

#include <sqlite3.h>

#include <memory>
#include <optional>
#include <string>

#include "collector/store/record_file.h"

// A SQLite connection and its statements. Every failure throws StoreError.
namespace inquest::store {

class Database {
 public:
  Database(const std::string& name, int flags) {
    sqlite3* opened = nullptr;
    const int result = sqlite3_open_v2(name.c_str(), &opened, flags | SQLITE_OPEN_NOMUTEX, nullptr);
    handle_.reset(opened);
    check(result);
  }

  [[nodiscard]] sqlite3* get() const { return handle_.get(); }
  void execute(const char* sql) const { check(sqlite3_exec(get(), sql, nullptr, nullptr, nullptr)); }

  void check(int result) const {
    if (result != SQLITE_OK && result != SQLITE_DONE) throw StoreError(sqlite3_errmsg(get()));
  }

 private:
  std::unique_ptr<sqlite3, decltype(&sqlite3_close)> handle_{nullptr, &sqlite3_close};
};

class Statement {
 public:
  Statement(const Database& database, const std::string& sql) : database_(database) {
    sqlite3_stmt* prepared = nullptr;
    database.check(sqlite3_prepare_v2(database.get(), sql.c_str(), -1, &prepared, nullptr));
    handle_.reset(prepared);
  }

  // Returns whether there is a row.
  bool step() {
    const int result = sqlite3_step(get());
    column_ = 0;
    if (result == SQLITE_ROW) return true;
    database_.check(result);
    sqlite3_reset(get());
    return false;
  }

  // Each takes the next column.
  void bind(Integer value) { sqlite3_bind_int64(get(), ++column_, value); }
  void bind(const std::string& text) {
    sqlite3_bind_text64(get(), ++column_, text.data(), text.size(), SQLITE_STATIC, SQLITE_UTF8);
  }
  void bind(const Words& words) {
    std::string joined;
    for (const std::string& word : words) joined += word + '\0';
    sqlite3_bind_blob64(get(), ++column_, joined.data(), joined.size(), SQLITE_TRANSIENT);
  }
  void bind(const Numbers& numbers) {
    const std::string array = to_array(numbers);
    sqlite3_bind_text64(get(), ++column_, array.data(), array.size(), SQLITE_TRANSIENT, SQLITE_UTF8);
  }
  template <typename Value>
  void bind(const std::optional<Value>& value) {
    if (value) return bind(*value);
    sqlite3_bind_null(get(), ++column_);
  }

  void read(Integer& value) { value = sqlite3_column_int64(get(), column_++); }
  void read(std::string& text) { text = next_bytes(); }
  void read(Words& words) { words = split_words(next_bytes()); }
  void read(Numbers& numbers) { numbers = from_array(next_bytes()); }
  template <typename Value>
  void read(std::optional<Value>& value) {
    if (sqlite3_column_type(get(), column_) != SQLITE_NULL) return read(value.emplace());
    ++column_;
  }

  [[nodiscard]] std::size_t text_read() const { return text_read_; }
  [[nodiscard]] sqlite3_stmt* get() const { return handle_.get(); }

 private:
  std::string_view next_bytes() {
    const auto* bytes = static_cast<const char*>(sqlite3_column_blob(get(), column_));
    const std::size_t size = sqlite3_column_bytes(get(), column_++);
    text_read_ += size;
    return {bytes, size};
  }

  const Database& database_;
  std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)> handle_{nullptr, &sqlite3_finalize};
  int column_ = 0;
  std::size_t text_read_ = 0;
};

}  // namespace inquest::store
