#pragma once

#include <nlohmann/json.hpp>

#include <optional>
#include <string>

// For the JSON that is built as a tree. A diagnosis can be too large for that, and goes through a JsonWriter.
namespace inquest {

using Json = nlohmann::ordered_json;

template <typename Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

inline Json or_null(std::string_view text) {
  return text.empty() ? Json() : Json(text);
}

// ASCII only, so that no control character of a log reaches a terminal.
inline std::string dumped(const Json& json) {
  return json.dump(2, ' ', true, Json::error_handler_t::replace) + '\n';
}

}  // namespace inquest
