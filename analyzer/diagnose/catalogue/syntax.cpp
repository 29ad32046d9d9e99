#include "analyzer/diagnose/catalogue/syntax.h"

#include <toml++/toml.h>
#include <xxhash.h>

#include <cstring>
#include <fstream>

namespace inquest::syntax {
namespace {

constexpr std::uintmax_t kLargestFile = 1 << 20;
// Seeds the hashes. Change it with the layout.
constexpr XXH64_hash_t kLayout = 1;

// A value is this, its key, and then its text, its number or its items.
struct Header {
  Kind kind;
  std::uint32_t line;
  std::uint32_t key_size;
  std::uint32_t size;
};

template <typename Plain>
Plain from_bytes(const char* bytes) {
  Plain value{};
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

template <typename Plain>
std::string to_bytes(const Plain& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

// In this machine's byte order, as the values are.
std::string hash_of(std::string_view bytes) {
  return to_bytes(XXH3_128bits_withSeed(bytes.data(), bytes.size(), kLayout));
}

void append(const toml::node& node, std::string_view key, std::string& bytes) {
  const std::size_t start = bytes.size();
  bytes.append(sizeof(Header), '\0').append(key);
  Header header{Kind::other, node.source().begin.line, static_cast<std::uint32_t>(key.size())};
  if (const auto* text = node.as_string()) {
    header.kind = Kind::string;
    bytes += text->get();
  } else if (node.is_integer() || node.is_boolean()) {
    header.kind = node.is_integer() ? Kind::integer : Kind::boolean;
    bytes += to_bytes<std::int64_t>(node.is_integer() ? node.as_integer()->get() : node.as_boolean()->get());
  } else if (const auto* array = node.as_array()) {
    header.kind = Kind::array;
    for (const toml::node& item : *array) append(item, "", bytes);
  } else if (const auto* table = node.as_table()) {
    header.kind = Kind::table;
    for (const auto& [name, item] : *table) append(item, name.str(), bytes);
  }
  header.size = bytes.size() - start - sizeof header - key.size();
  std::memcpy(&bytes[start], &header, sizeof header);
}

// toml++ limits the depth of values but not of dotted keys, which would overflow the stack. A key is on one
// line.
void check_nesting(std::string_view text) {
  constexpr int kMostDots = 500;
  std::uint32_t line = 1;
  for (int dots = 0; const char letter : text) {
    dots = letter == '\n' ? 0 : dots + (letter == '.' ? 1 : 0);
    line += letter == '\n' ? 1 : 0;
    if (dots > kMostDots) throw Error(line, "the line has more than the limit of 500 dots");
  }
}

std::string read_up_to(const std::filesystem::path& file, std::uintmax_t most) {
  std::ifstream stream(file, std::ios::binary);
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(file, error);
  if (!stream || error) throw Error(0, "File could not be opened for reading");
  if (size > most)
    throw Error(0, "the file is larger than the limit of " + std::to_string(most >> 20) + " MiB");
  std::string text(size, '\0');
  text.resize(stream.read(text.data(), std::ssize(text)).gcount());
  return text;
}

}  // namespace

bool Value::is(Kind kind) const {
  return from_bytes<Header>(bytes_).kind == kind;
}

std::uint32_t Value::line() const {
  return from_bytes<Header>(bytes_).line;
}

std::string_view Value::key() const {
  return {bytes_ + sizeof(Header), from_bytes<Header>(bytes_).key_size};
}

std::string_view Value::text() const {
  return {key().data() + key().size(), from_bytes<Header>(bytes_).size};
}

std::int64_t Value::number() const {
  return from_bytes<std::int64_t>(key().data() + key().size());
}

std::optional<Value> Value::get(std::string_view key) const {
  for (const Value item : *this) {
    if (item.key() == key) return item;
  }
  return std::nullopt;
}

std::string read_file(const std::filesystem::path& file) {
  return read_up_to(file, kLargestFile);
}

std::string parse(std::string_view toml) {
  check_nesting(toml);
  try {
    std::string bytes;
    append(toml::parse(toml), "", bytes);
    return bytes;
  } catch (const toml::parse_error& error) {
    throw Error(error.source().begin.line, std::string(error.description()));
  }
}

// The hash of all that follows; then each file's hash and root.
std::string Preparsed::make(std::span<const std::filesystem::path> files) {
  std::string bytes;
  for (const std::filesystem::path& file : files) {
    try {
      const std::string toml = read_file(file);
      bytes += hash_of(toml) + parse(toml);
    } catch (const Error&) {
      continue;  // Loading the catalogue will name the file.
    }
  }
  return hash_of(bytes) + bytes;
}

Preparsed::Preparsed(const std::filesystem::path& file) {
  constexpr std::size_t kHash = sizeof(XXH128_hash_t);
  try {
    bytes_ = read_up_to(file, 64 * kLargestFile);
  } catch (const Error&) {
    return;
  }
  std::string_view rest = bytes_;
  if (rest.size() < kHash || !rest.starts_with(hash_of(rest.substr(kHash)))) return;
  for (rest.remove_prefix(kHash); !rest.empty();) {
    const Value root(&rest[kHash]);
    by_hash_.emplace(rest.substr(0, kHash), root);
    rest.remove_prefix(kHash + sizeof(Header) + root.text().size());
  }
}

std::optional<Value> Preparsed::find(std::string_view toml) const {
  const auto found = by_hash_.find(hash_of(toml));
  return found == by_hash_.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace inquest::syntax
