#pragma once

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <concepts>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace inquest {

// Writes JSON as it goes, laid out as nlohmann/json does. A tree of 100,000 ranks would take longer to build
// than their diagnosis.
class JsonWriter {
 public:
  using Take = std::function<void(std::string_view)>;

  explicit JsonWriter(Take take) : take_(std::move(take)) {}

  template <typename Fields>
  void object(Fields fields) {
    enclose('{', fields, '}');
  }

  template <typename Value>
  void field(std::string_view key, const Value& value) {
    this->key(key).value(value);
  }

  // Its value must follow.
  JsonWriter& key(std::string_view key) {
    next_item();
    value(key);
    text_ += ": ";
    return *this;
  }

  // `write` gives the value of each item.
  template <typename Items, typename Write>
  void list(const Items& items, Write write) {
    const auto each = [&] {
      for (const auto& item : items) {
        next_item();
        write(item);
      }
    };
    enclose('[', each, ']');
  }

  void null() { text_ += "null"; }

  template <std::integral Number>
  void value(Number number) {
    if constexpr (std::same_as<Number, bool>) {
      text_ += number ? "true" : "false";
    } else {
      const fmt::format_int digits(number);
      text_.append(digits.data(), digits.size());
    }
  }

  // ASCII only, so that no control character of a log reaches a terminal.
  void value(std::string_view text) {
    const auto is_plain = [](char byte) { return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\'; };
    if (std::ranges::all_of(text, is_plain)) {
      ((text_ += '"') += text) += '"';
    } else {
      text_ += nlohmann::json(text).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
    }
  }

  template <typename Value>
  void value(const std::optional<Value>& maybe) {
    maybe ? value(*maybe) : null();
  }

  template <typename Value>
  void value(const std::vector<Value>& values) {
    list(values, [this](const Value& item) { value(item); });
  }

  void finish() { take_(text_ += '\n'); }

 private:
  template <typename Items>
  void enclose(char opening, Items items, char closing) {
    text_ += opening;
    line_ += "  ";
    empty_ = true;
    items();
    line_.resize(line_.size() - 2);
    if (!empty_) text_ += line_;
    text_ += closing;
    empty_ = false;
  }

  void next_item() {
    if (constexpr std::size_t kPiece = 256 << 10; text_.size() > kPiece) {
      take_(text_);
      text_.clear();
    }
    if (!empty_) text_ += ',';
    text_ += line_;
    empty_ = false;
  }

  Take take_;
  std::string text_;         // not yet taken
  std::string line_ = "\n";  // with its indentation
  bool empty_ = true;        // the innermost list or object, so far
};

}  // namespace inquest
