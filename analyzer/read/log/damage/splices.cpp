#include "analyzer/read/log/damage/splices.h"

#include <algorithm>

#include "analyzer/read/log/damage/labels.h"
#include "analyzer/read/log/match.h"

namespace inquest::logs {
namespace {

constexpr std::size_t kLongestPiece = 8192;
// An endless line is read in pieces that overlap, so that no message falls between two.
constexpr std::size_t kOverlap = 256;
constexpr std::size_t kHelpRule = 74;

// Before Open MPI's dashed line, or after it. Other programs end a line with dashes of other lengths.
std::size_t rule_edge(std::string_view text) {
  static const std::string rule(kHelpRule, '-');
  const std::size_t start = text.find(rule);
  if (start == std::string_view::npos || text.substr(start + kHelpRule).starts_with('-')) return text.size();
  return trimmed(text.substr(0, start)).empty() ? start + kHelpRule : start;
}

// The end of a line of a backtrace, if a frame follows without a label.
std::size_t frame_end(std::string_view text) {
  constexpr std::string_view kTraceEnd = "*** End of error message ***";
  if (text.starts_with(kTraceEnd)) return kTraceEnd.size();
  const std::size_t end = text.find("] ", text.find("[0x"));
  if (end == std::string_view::npos) return text.size();
  const std::string_view next_word = text.substr(end + 2, text.find(' ', end + 2) - end - 2);
  return contains(next_word, "[0x") || contains(next_word, "+0x") ? end + 1 : text.size();
}

std::size_t piece_length(std::string_view text, const Line& labels, const RE2& starts) {
  text = text.substr(0, find_process_label(text));
  text = text.substr(0, rule_edge(text));
  text = text.substr(0, frame_end(text));
  // A process writes its label and a short line at once.
  if (labels.writer.pid && text.size() < 200 && !contains(text, " ==")) return text.size();
  const std::size_t from = text.find_first_not_of(" \t");
  re2::StringPiece start;
  if (from >= text.size() || !starts.Match(text, from + 1, text.size(), RE2::UNANCHORED, &start, 1))
    return text.size();
  return start.data() - text.data();
}

}  // namespace

void split_splices(const Line& line, const RE2& starts, const std::function<void(Line)>& take) {
  const std::string_view text = line.text;
  std::optional<int> launcher_rank;
  std::size_t begin = 0;
  do {
    Line labels;
    const bool is_first = begin == 0;
    begin += read_labels(text.substr(begin, kLongestPiece), labels);
    const std::string_view rest = text.substr(begin, kLongestPiece);
    const std::size_t length = piece_length(rest, labels, starts);
    // A launcher labels whole lines. PETSc's label and MVAPICH's say nothing of the other pieces.
    if (is_first && !rest.starts_with("PETSC") && (labels.writer.pid || labels.writer.host.empty()))
      launcher_rank = labels.writer.rank;
    if (!labels.writer.rank) labels.writer.rank = launcher_rank;

    Line piece = line.part(begin, begin + length);
    piece.writer = std::move(labels.writer);
    piece.tid = labels.tid;
    piece.labelled = labels.labelled || launcher_rank;
    piece.bracketed = labels.bracketed;
    if (piece.writer.pid || !trimmed(piece.text).empty() || (is_first && begin + length == text.size()))
      take(std::move(piece));
    // A label that only the search for one accepts would otherwise be found for ever.
    begin +=
        length == kLongestPiece ? length - kOverlap : std::max<std::size_t>(length, labels.labelled ? 0 : 1);
  } while (begin < text.size());
}

}  // namespace inquest::logs
