#pragma once

#include <string>

#include "analyzer/report/report.h"

namespace inquest {

// One page that has no script and loads nothing.
std::string to_html(const Report& report);

// The frame of that page around other contents. `code` and `title` are text, and the rest is HTML.
struct HtmlPage {
  std::string kind;
  std::string code;
  std::string title;
  std::string verdict;
  std::string sections;
  std::string note;
};
std::string to_html(const HtmlPage& page);

}  // namespace inquest
