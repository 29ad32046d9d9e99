#pragma once

#include <array>
#include <deque>
#include <future>
#include <unordered_map>
#include <unordered_set>

#include "analyzer/case/line_patterns.h"
#include "analyzer/read/log/line.h"

namespace inquest::logs {

struct WrittenMessage {
  ProcessId writer;
  Message message;
};

// The latter are those that may tell one number from another.
enum class Patterns { all, with_numbers };

// Keeps the lines that some signature asks for. A signature only uses the first line that matches, so of the
// lines of one writer that match the same patterns a few different ones are enough. Beyond the first lines,
// batches are matched on another thread.
class Messages {
 public:
  explicit Messages(const LinePatterns& wanted) : wanted_(wanted), repeats_(wanted.size()) {}

  // Of a line that was joined from several, only the part from the first match on is kept.
  void add(const Line& line, int run);
  // A help text is kept whole.
  void add_whole(const Line& line, int run);

  // Literals of the patterns that are still worth looking for. One that a debug log matches on every line
  // is worn out. Where a pattern needs several words, it is known by those that the sample lacks.
  [[nodiscard]] std::vector<std::string> triggers(std::string_view sample, Patterns which);
  // These two lag by up to two batches, and alike in every run.
  [[nodiscard]] std::size_t worn_out() const { return known_worn_out_; }
  [[nodiscard]] std::size_t count() const { return known_count_; }

  // Both finish the batches first.
  std::deque<WrittenMessage>& all();
  bool overflowed();

 private:
  using Ids = std::vector<LinePatterns::Id>;
  struct Given {
    Line line;
    int run;
    bool whole;
  };

  void give(const Line& line, int run, bool whole);
  void take(const Line& line, int run, bool whole);
  void await_batch();
  void finish_batches();
  void keep(const Line& line, const Ids& ids, int run);
  void add_parts(const Line& line, const Ids& covered, int run, bool is_repeat = false);
  const Ids& matches(const std::string& text);
  void count_repeat(const Ids& ids);

  const LinePatterns& wanted_;
  // By a hash of the text. Every rank prints the same few lines.
  std::array<std::pair<std::string, Ids>, 64> recent_;
  std::deque<WrittenMessage> kept_;
  // By writer and patterns: how many are kept, and the hash of the last one's text.
  std::unordered_map<std::uint64_t, std::pair<std::uint32_t, std::uint32_t>> alike_;
  std::unordered_set<LinePatterns::Id> seen_;
  std::vector<std::uint64_t> repeats_;  // by pattern: the lines that were not kept
  std::size_t worn_out_ = 0;
  std::size_t bytes_ = 0;
  bool overflowed_ = false;
  std::vector<Given> in_batch_;

  // While a batch runs, only what follows may be touched.
  std::size_t lines_ = 0;
  std::size_t known_worn_out_ = 0;
  std::size_t known_count_ = 0;
  std::vector<Given> queue_;
  std::future<void> batch_;  // last, so that it ends first
};

}  // namespace inquest::logs
