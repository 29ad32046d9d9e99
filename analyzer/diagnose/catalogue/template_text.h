#pragma once

#include <functional>
#include <optional>
#include <string>

namespace inquest {

// {name} or {name|other} in a signature's text.
struct Placeholder {
  std::string name;
  std::optional<std::string> other;
};

// Replaces each placeholder with what `fill` returns for it and for the result so far.
std::string expand(const std::string& text,
                   const std::function<std::string(const Placeholder&, const std::string& so_far)>& fill);

// The text where no value is known: `other`, or else the name in braces.
std::string without_values(const std::string& text);

}  // namespace inquest
