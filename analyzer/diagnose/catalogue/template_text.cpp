#include "analyzer/diagnose/catalogue/template_text.h"

#include <re2/re2.h>

namespace inquest {

std::string expand(const std::string& text,
                   const std::function<std::string(const Placeholder&, const std::string& so_far)>& fill) {
  if (text.find('{') == std::string::npos) return text;
  static const RE2 next(R"((?s)(.*?)(\{([a-z][\w.]*)(?:\|([^{}]*))?\}))");
  std::string filled;
  re2::StringPiece rest(text);
  std::string before;
  std::string whole;
  std::string name;
  re2::StringPiece other;
  while (RE2::Consume(&rest, next, &before, &whole, &name, &other)) {
    filled += before;
    // ${name} is the shell's.
    filled += before.ends_with('$')
                  ? whole
                  : fill({name, other.data() ? std::optional<std::string>(other) : std::nullopt}, filled);
  }
  return filled + std::string(rest);
}

std::string without_values(const std::string& text) {
  return expand(text, [](const Placeholder& placeholder, const std::string&) {
    return placeholder.other.value_or('{' + placeholder.name + '}');
  });
}

}  // namespace inquest
