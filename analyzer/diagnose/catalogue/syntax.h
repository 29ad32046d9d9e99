#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

// TOML, parsed into bytes that can be kept in a file and read without any more work.
namespace inquest::syntax {

struct Error : std::runtime_error {
  Error(std::uint32_t at, const std::string& why) : std::runtime_error(why), line(at) {}
  std::uint32_t line;
};

enum class Kind : std::uint32_t { string, integer, boolean, array, table, other };

// A view of one value. Iterating over an array or a table gives its items, a table's by key.
class Value {
 public:
  explicit Value(const char* bytes) : bytes_(bytes) {}

  [[nodiscard]] bool is(Kind kind) const;
  [[nodiscard]] std::uint32_t line() const;
  [[nodiscard]] std::string_view key() const;  // in its table
  [[nodiscard]] std::string_view text() const;
  [[nodiscard]] std::int64_t number() const;  // of an integer or a boolean
  [[nodiscard]] std::optional<Value> get(std::string_view key) const;

  [[nodiscard]] Value begin() const { return Value(std::to_address(text().begin())); }
  [[nodiscard]] Value end() const { return Value(std::to_address(text().end())); }
  Value operator*() const { return *this; }
  Value& operator++() { return *this = end(); }
  bool operator==(const Value&) const = default;

 private:
  const char* bytes_;
};

// Both throw Error. The second returns the bytes of the root.
std::string read_file(const std::filesystem::path& file);
std::string parse(std::string_view toml);

// Files that were parsed when Inquest was built. They are known by a hash of their contents, so one that has
// been edited since is not found.
class Preparsed {
 public:
  // Leaves out the files that are no TOML.
  static std::string make(std::span<const std::filesystem::path> files);

  // Empty if the file is missing or damaged, or of another layout.
  explicit Preparsed(const std::filesystem::path& file);
  Preparsed(const Preparsed&) = delete;
  Preparsed& operator=(const Preparsed&) = delete;

  [[nodiscard]] std::optional<Value> find(std::string_view toml) const;

 private:
  std::string bytes_;
  std::map<std::string_view, Value> by_hash_;
};

}  // namespace inquest::syntax
