#include "analyzer/read/log/skimmer.h"

#include <algorithm>

namespace inquest::logs {
namespace {

constexpr std::uint64_t kReadInFull = 512 << 10;
constexpr std::size_t kSample = 256 << 10;
constexpr std::size_t kLongestStretch = 256 << 10;

// Takes about `size` bytes off the front, up to the end of a line.
std::string_view take_lines(std::string_view& text, std::size_t size) {
  const std::string_view taken = text.substr(0, std::min(text.find('\n', size), text.size() - 1) + 1);
  text.remove_prefix(taken.size());
  return taken;
}

}  // namespace

std::string_view Skimmer::read_line(std::string_view& text) {
  std::string_view line = take_lines(text, 0);
  const bool is_whole = line.ends_with('\n');
  line.remove_suffix(is_whole ? 1 : 0);
  reader_.read(line, line_);
  line_ += is_whole ? 1 : 0;
  return line;
}

std::vector<Sieve::Hit> Skimmer::without_floods(std::string_view text, const std::vector<Sieve::Hit>& hits) {
  if (!floods_.any()) return hits;
  if (!sieve_of_numbers_) {
    const std::string_view sample = text.substr(0, kSample);
    sieve_of_numbers_ = Sieve::build(reader_.triggers(sample, Patterns::with_numbers), sample);
  }
  if (!sieve_of_numbers_) return hits;
  const std::vector<Sieve::Hit> needed = sieve_of_numbers_->scan(text);
  std::vector<Sieve::Hit> kept;
  for (const Sieve::Hit& hit : hits) {
    const std::string_view rest = text.substr(hit.start);
    if (std::ranges::binary_search(needed, hit.start, {}, &Sieve::Hit::start) ||
        !floods_.holds(rest.substr(0, rest.find('\n'))))
      kept.push_back(hit);
  }
  return kept;
}

void Skimmer::read_hits(std::string_view text, const std::vector<Sieve::Hit>& all) {
  const std::vector<Sieve::Hit> hits = without_floods(text, all);
  const std::uint64_t first_line = line_;
  auto hit = hits.begin();
  for (std::string_view rest = text; !rest.empty();) {
    while (hit->start < text.size() - rest.size()) ++hit;
    if (hit->start > text.size() - rest.size() && !reader_.needs_next_line()) {
      rest = text.substr(hit->start);
      line_ = first_line + hit->index;
    }
    if (rest.empty()) break;
    const std::string_view line = read_line(rest);
    floods_.note(line, reader_.yield());
  }
}

bool Skimmer::skip(const std::vector<Sieve::Hit>& hits) {
  if (hits.size() > 1 || (hits[0].start > 0 && reader_.needs_next_line())) return false;
  line_ += hits[0].index;
  return true;
}

void Skimmer::read_sieved(std::string_view text, const std::vector<Sieve::Hit>& hits) {
  read_hits(text, hits);
  renew_sieve(text);
}

void Skimmer::order_sieve(std::string_view text) {
  if (sieve_version_ == reader_.triggers_version() || text.size() < kSample / 8) return;
  const std::string_view sample = text.substr(0, kSample);
  // Where no thread can be had, the work is deferred.
  next_sieve_ = std::async(std::launch::async | std::launch::deferred, Sieve::build,
                           reader_.triggers(sample, Patterns::all), std::string(sample));
  sieve_version_ = reader_.triggers_version();
}

void Skimmer::renew_sieve(std::string_view text) {
  order_sieve(text);
  if (!next_sieve_.valid()) return;
  sieve_ = next_sieve_.get();
  sieve_of_numbers_.reset();
}

void Skimmer::read(std::string_view text) {
  if (bytes_read_in_full_ == 0) {
    reader_.preview(text.substr(0, kSample));
    if (text.size() > kReadInFull) order_sieve(text.substr(kReadInFull));
  }
  while (!text.empty()) {
    if (bytes_read_in_full_ >= kReadInFull) renew_sieve(text);
    if (sieve_) {
      const std::string_view stretch = take_lines(text, kLongestStretch);
      read_hits(stretch, sieve_->scan(stretch));
    } else {
      bytes_read_in_full_ += text.size();
      read_line(text);
      bytes_read_in_full_ -= text.size();
    }
  }
}

}  // namespace inquest::logs
