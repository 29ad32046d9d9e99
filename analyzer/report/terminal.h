#pragma once

#include <string>
#include <string_view>

namespace inquest {

// Text that a terminal can only display: control characters other than the line feed, marks that reorder
// text, and bytes that are not UTF-8 become U+FFFD.
std::string printable(std::string_view text);

// Breaks prose at spaces. Lines after the first start with `indent` spaces, which the first is taken to have.
std::string wrapped(std::string_view text, std::size_t indent);

// Writes "inquest: " and the text, made printable, to standard error.
void complain(std::string_view text);

}  // namespace inquest
