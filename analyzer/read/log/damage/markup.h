#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace inquest::logs {

// A line without what terminals, web pages and word processors add: colour codes, control bytes, HTML
// entities and tags, Markdown's emphasis, and typographic quotes, dashes and spaces.
std::string without_markup(std::string_view text);

// A wiki or a commit message takes the # of a numbered frame for markup of its own, and drops it. This puts
// it back; nothing for any other line.
std::optional<std::string> with_lost_hash(std::string_view text);

// ``` or ~~~, with at most a language's name.
bool is_fence(std::string_view text);

}  // namespace inquest::logs
