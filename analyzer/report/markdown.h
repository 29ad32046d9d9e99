#pragma once

#include <string>

#include "analyzer/report/report.h"

namespace inquest {

// The most that GitHub takes in an issue. It counts characters, which are never more than the bytes.
inline constexpr std::size_t kLongestMarkdown = 65536;

// GitHub's Markdown. Text from the job cannot become markup, a link or a mention.
std::string to_markdown(const Report& report);

// Any text as a run of prose, which may stand in a table, or as a fenced block.
std::string markdown_prose(const std::string& text);
std::string markdown_block(const std::string& text, std::size_t indent = 0);

}  // namespace inquest
