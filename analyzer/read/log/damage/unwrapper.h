#pragma once

#include <re2/re2.h>

#include <functional>
#include <optional>
#include <string_view>

#include "analyzer/read/log/damage/quoting.h"
#include "analyzer/read/log/line.h"

namespace inquest::logs {

// Joins the lines that a mail program, a terminal or a debugger has broken. A line is taken to go on if the
// next word would not have fitted and does not start anything known. A wrong guess costs little, because the
// seam is kept.
class Unwrapper {
 public:
  Unwrapper(const RE2& openers, std::function<void(Line)> take) : openers_(openers), take_(std::move(take)) {}

  // Learns from the start of a file whether its lines were cut at a fixed column.
  void measure(std::string_view sample);

  // `width` is that of the line in the file.
  void add(Quoted line, std::size_t width, Origin origin);
  void flush();

 private:
  // What to put between the held line and this one; nothing if it is a line of its own.
  [[nodiscard]] std::optional<std::string_view> joint(Quoted line, std::size_t width) const;
  [[nodiscard]] bool is_full_before(Quoted line) const;
  [[nodiscard]] bool starts_line(std::string_view text) const;

  const RE2& openers_;
  std::function<void(Line)> take_;
  Line held_;                    // no text if none is
  int depth_ = 0;                // of the held line's first part
  std::size_t last_start_ = 0;   // of its last part
  std::size_t last_width_ = 0;   // of that part in the file
  std::optional<Origin> blank_;  // an empty quoted line that a second wrapping may have made
  std::size_t widest_ = 0;       // line of the file
  bool cuts_words_ = false;      // at that column
};

}  // namespace inquest::logs
