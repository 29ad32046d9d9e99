#pragma once

#include <cstdio>
#include <optional>

#include "gui/models/open_case.h"

namespace inquest::gui {

// A text of any size, by line. It stays on disk; memory holds only where every so many lines start.
class LineFile {
 public:
  // A longer line is shown up to here.
  static constexpr std::size_t kLongestShown = 8 << 10;

  // The text as the log reader sees it: unpacked and in UTF-8, so that the lines have the same numbers. Both
  // throw InputError.
  static LineFile of_file(const std::string& path);
  static LineFile of_log(const OpenCase& open, std::uint32_t source);

  [[nodiscard]] std::int64_t size() const { return lines_; }

  // Up to `count` lines from `first`, which is counted from 1, as a terminal would have shown them.
  [[nodiscard]] QStringList lines(std::int64_t first, int count) const;

  // The nearest line after or before `from` that has the text, whatever its case, going round at the end.
  [[nodiscard]] std::optional<std::int64_t> find(const QString& text, std::int64_t from, bool backwards,
                                                 Errand& errand) const;

 private:
  // The lines of a block all start within its first kBlock bytes.
  struct Block {
    std::int64_t line;
    std::int64_t offset;
  };

  explicit LineFile(std::string name) : name_(std::move(name)) {}
  void spool(std::string_view text);
  void index(std::string_view text);
  [[nodiscard]] std::size_t block_of(std::int64_t line) const;
  [[nodiscard]] std::string bytes(std::size_t block, std::int64_t most) const;

  std::string name_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, &std::fclose};
  std::vector<Block> blocks_;
  std::int64_t lines_ = 0;
  std::int64_t bytes_ = 0;
  bool in_line_ = false;
};

// Where a frame's source file is on this machine: at its own path, or by the end of that under one of the
// folders. Empty if it is nowhere.
std::string find_source(const std::string& file, const std::vector<std::string>& folders);

}  // namespace inquest::gui
