#include "analyzer/read/log/messages.h"

#include <xxhash.h>

#include <algorithm>
#include <utility>

#include "analyzer/case/pattern_outline.h"
#include "analyzer/read/log/match.h"
#include "analyzer/read/log/reports.h"

namespace inquest::logs {
namespace {

constexpr std::size_t kBatch = 2048;
constexpr std::uint32_t kMostAlike = 2;
constexpr std::uint64_t kMostRepeats = 20'000;
constexpr std::size_t kMostBytes = 32 << 20;
// What a message costs besides its text, here and in the case.
constexpr std::size_t kOverhead = 200;

std::uint64_t kind_of(const Line& line, const std::vector<LinePatterns::Id>& ids, int run) {
  return XXH3_64bits_withSeed(ids.data(), ids.size() * sizeof ids[0], key_of(line.writer, run));
}

// False too if there are none, or one is too short for a sieve.
bool are_absent(const std::vector<std::string>& literals, std::string_view text) {
  LiteralSet set;
  for (const std::string& literal : literals) {
    if (literal.size() < 3) return false;
    set.add(literal, 0);
  }
  return !literals.empty() && set.find(text).empty();
}

// Any digit does, and so does a \d that is not repeated.
bool tells_numbers_apart(std::string_view pattern) {
  return has<R"(\d|\\d([^+*]|$))">(pattern);
}

}  // namespace

const Messages::Ids& Messages::matches(const std::string& text) {
  auto& [known, ids] = recent_.at(XXH3_64bits(text.data(), text.size()) % recent_.size());
  if (text.empty() || known != text) {
    known = text;
    ids = wanted_.matches(text);
  }
  return ids;
}

void Messages::count_repeat(const Ids& ids) {
  for (const auto id : ids) worn_out_ += ++repeats_[id] == kMostRepeats ? 1 : 0;
}

void Messages::keep(const Line& line, const Ids& ids, int run) {
  if (ids.empty()) return;
  const std::uint64_t key = kind_of(line, ids, run);
  const std::string_view text = trimmed(line.text);
  const auto hash = static_cast<std::uint32_t>(XXH3_64bits(text.data(), text.size()));
  const auto known = alike_.find(key);
  if (known != alike_.end() && (known->second.first >= kMostAlike || known->second.second == hash)) {
    return count_repeat(ids);
  }

  // However long the log, the first match of each pattern is kept.
  bool is_news = false;
  for (const auto id : ids) is_news |= seen_.insert(id).second;
  if (bytes_ > kMostBytes && !is_news) {
    overflowed_ = true;
    return;
  }
  alike_[key] = {known == alike_.end() ? 1 : known->second.first + 1, hash};
  bytes_ += text.size() + kOverhead;
  kept_.push_back({line.writer, {std::string(text), line.origin, run}});
}

std::vector<std::string> Messages::triggers(std::string_view sample, Patterns which) {
  finish_batches();
  // Enough to hold what is on most lines.
  constexpr std::size_t kGlance = 8 << 10;
  sample = sample.substr(0, kGlance);
  std::vector<std::vector<std::string>> chosen(wanted_.size());
  LiteralSet usual;
  for (LinePatterns::Id id = 0; id < wanted_.size(); ++id) {
    if (repeats_[id] < kMostRepeats &&
        (which == Patterns::all || tells_numbers_apart(wanted_.regex(id).pattern())))
      chosen[id] = wanted_.literals(id);
    for (const std::string& literal : chosen[id]) usual.add(literal, id);
  }
  for (const LinePatterns::Id id : usual.find(sample)) {
    const PatternOutline outline = outline_of(wanted_.regex(id).pattern());
    for (const auto* literals : {&outline.also, &outline.literals}) {
      if (are_absent(*literals, sample)) chosen[id] = *literals;
    }
  }
  std::vector<std::string> all;
  for (auto& literals : chosen) std::ranges::move(literals, std::back_inserter(all));
  return all;
}

// A pattern may be anchored at the start or the end of a line that was joined by mistake.
void Messages::add_parts(const Line& line, const Ids& covered, int run, bool is_repeat) {
  if (line.seams.empty()) return;
  for (std::size_t index = 0; index <= line.seams.size(); ++index) {
    const Line part = line.part(index > 0 ? line.seams[index - 1].offset : 0,
                                index < line.seams.size() ? line.seams[index].offset : line.text.size());
    const Ids ids = wanted_.matches(trimmed(part.text));
    if (!std::ranges::includes(covered, ids)) {
      keep(part, ids, run);
    } else if (is_repeat && index > 0) {
      count_repeat(ids);
    }
  }
}

void Messages::take(const Line& line, int run, bool whole) {
  const Ids& ids = matches(line.text);
  if (whole) {
    keep(line, ids, run);
    return add_parts(line, ids, run);
  }
  const auto known = ids.empty() || line.seams.empty() ? alike_.end() : alike_.find(kind_of(line, ids, run));
  const bool is_wanted = !ids.empty() && (known == alike_.end() || known->second.first < kMostAlike);
  std::size_t start = 0;
  for (const Seam& seam : line.seams) {
    if (!is_wanted || wanted_.matches(std::string_view(line.text).substr(seam.offset)) != ids) break;
    start = seam.offset;
  }
  if (start > 0) {
    keep(line.part(start), ids, run);
  } else {
    keep(line, ids, run);
  }
  add_parts(line, ids, run, !is_wanted);
}

void Messages::await_batch() {
  if (batch_.valid()) batch_.get();
  known_worn_out_ = worn_out_;
  known_count_ = kept_.size();
}

void Messages::finish_batches() {
  await_batch();
  for (const auto& [line, run, whole] : std::exchange(queue_, {})) take(line, run, whole);
  await_batch();
}

void Messages::give(const Line& line, int run, bool whole) {
  if (++lines_ < kBatch) return take(line, run, whole);
  queue_.push_back({line, run, whole});
  if (queue_.size() < kBatch) return;
  await_batch();
  std::swap(queue_, in_batch_);
  queue_.clear();
  // Where no thread can be had, the work is deferred.
  batch_ = std::async(std::launch::async | std::launch::deferred, [this] {
    for (const Given& given : in_batch_) take(given.line, given.run, given.whole);
  });
}

void Messages::add(const Line& line, int run) {
  give(line, run, false);
}

void Messages::add_whole(const Line& line, int run) {
  give(line, run, true);
}

std::deque<WrittenMessage>& Messages::all() {
  finish_batches();
  return kept_;
}

bool Messages::overflowed() {
  finish_batches();
  return overflowed_;
}

}  // namespace inquest::logs
