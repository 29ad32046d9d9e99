#include "analyzer/read/log/sieve.h"

#include <algorithm>
#include <cstring>
#include <limits>

#include "analyzer/read/log/line.h"

namespace inquest::logs {
namespace {

constexpr int kHashBits = 18;
constexpr std::size_t kGroup = 4;
constexpr std::size_t kRow = 32;
// Folds case, and leaves 64 values that a byte can have.
constexpr std::uint32_t kFold = 0x5F5F5F5F;

std::uint32_t hash_at(const char* bytes) {
  std::uint32_t group = 0;
  std::memcpy(&group, bytes, kGroup);
  return (group & kFold) * 0x9E3779B1U;
}

std::uint32_t slot_of(std::uint32_t hash) {
  return hash >> (32 - kHashBits);
}

std::uint8_t bit_of(std::uint32_t hash) {
  return 1U << (hash >> (29 - kHashBits) & 7);
}

// A literal may start at an odd or an even byte, so it is known by two groups, one byte apart. These are the
// hashes that they may have, where `padded` has a line feed for whatever comes before and after the literal.
std::vector<std::uint32_t> hashes_at(std::string_view padded) {
  std::vector<std::uint32_t> hashes;
  const bool has_gap = padded.substr(1, kGroup - 1).find(' ') != std::string_view::npos;
  for (std::size_t gap = 1; gap <= (has_gap ? kGroup : 1); ++gap) {
    std::string window(1, padded[0]);
    for (const char byte : padded.substr(1, kGroup)) window.append(byte == ' ' ? gap : 1, byte);
    for (const std::size_t start : {0, 1}) {
      std::string group = window.substr(start, kGroup);
      const std::size_t unknown = group.find('\n');
      if (unknown == std::string::npos) hashes.push_back(hash_at(group.data()));
      for (int byte = 0; unknown != std::string::npos && byte <= 0x5F; ++byte) {
        group[unknown] = static_cast<char>(byte);
        if ((byte & 0x20) == 0) hashes.push_back(hash_at(group.data()));
      }
    }
  }
  return hashes;
}

std::uint64_t count_lines(std::string_view text) {
  // A narrow counter over a fixed length is what the compiler turns into vector code.
  constexpr std::size_t kStep = 240;
  std::uint64_t count = 0;
  for (; text.size() >= kStep; text.remove_prefix(kStep)) {
    unsigned char in_step = 0;
#pragma GCC unroll 15
    for (std::size_t index = 0; index < kStep; ++index) in_step += text[index] == '\n' ? 1 : 0;
    count += in_step;
  }
  return count + std::ranges::count(text, '\n');
}

}  // namespace

Sieve::Sieve() : marks_(1 << kHashBits) {}

std::unique_ptr<Sieve> Sieve::build(const std::vector<std::string>& literals, std::string_view sample) {
  if (std::ranges::any_of(literals, [](const std::string& literal) { return literal.size() < kGroup - 1; }))
    return nullptr;
  std::vector<std::uint16_t> counts(1 << kHashBits);
  for (std::size_t at = 0; at + kGroup <= sample.size(); ++at) {
    std::uint16_t& count = counts[slot_of(hash_at(&sample[at]))];
    if (count < std::numeric_limits<std::uint16_t>::max()) ++count;
  }
  std::unique_ptr<Sieve> sieve(new Sieve);
  for (const std::string& literal : literals) sieve->add(literal, counts);
  return sieve;
}

void Sieve::add(const std::string& literal, const std::vector<std::uint16_t>& counts) {
  literals_.add(literal, 0);
  const std::string padded = literal.size() > 2 * kGroup ? literal : '\n' + literal + '\n';
  std::vector<std::uint32_t> best;
  std::uint64_t least = std::numeric_limits<std::uint64_t>::max();
  for (std::size_t offset = 0; offset + kGroup < padded.size() && least > 0; ++offset) {
    std::vector<std::uint32_t> hashes = hashes_at(std::string_view(padded).substr(offset));
    // Groups that are marked already cost nothing more.
    std::uint64_t cost = 0;
    for (const std::uint32_t hash : hashes)
      cost += counts[slot_of(hash)] * 4 + (marks_[slot_of(hash)] ? 0 : 1);
    if (cost < least) best = std::move(hashes);
    least = std::min(least, cost);
  }
  for (const std::uint32_t hash : best) marks_[slot_of(hash)] |= bit_of(hash);
  hashes_.insert(best.begin(), best.end());
}

// The middle of the next group that is marked. The last bytes are always suspect.
std::size_t Sieve::next_suspect(std::string_view text, std::size_t from) const {
  const std::uint8_t* marks = marks_.data();
  for (; from + kRow + kGroup <= text.size(); from += kRow) {
    const char* row = &text[from];
    unsigned any = 0;
#pragma GCC unroll 16
    for (std::size_t at = 0; at < kRow; at += 2) any |= marks[slot_of(hash_at(row + at))];
    for (std::size_t at = 0; any && at < kRow; at += 2) {
      const std::uint32_t hash = hash_at(row + at);
      if ((marks[slot_of(hash)] & bit_of(hash)) && hashes_.contains(hash)) return from + at + 2;
    }
  }
  return std::min(from + 1, text.size() - 1);
}

bool Sieve::has_literal(std::string_view line) const {
  if (!literals_.find(line).empty()) return true;
  Line squeezed{std::string(line)};
  squeezed.squeeze();
  return squeezed.text.size() < line.size() && !literals_.find(squeezed.text).empty();
}

std::vector<Sieve::Hit> Sieve::scan(std::string_view text) const {
  std::vector<Hit> hits;
  Hit last;
  const auto add_hit = [&](std::size_t start) {
    last = {start, last.index + count_lines(text.substr(last.start, start - last.start))};
    hits.push_back(last);
  };
  // The first line has no byte before it, so it is suspect too.
  for (std::size_t suspect = 0; suspect < text.size();) {
    const std::size_t start = suspect > 0 ? text.rfind('\n', suspect - 1) + 1 : 0;
    const std::size_t end = std::min(text.find('\n', suspect), text.size());
    if (has_literal(text.substr(start, end - start))) add_hit(start);
    if (end + 1 >= text.size()) break;
    suspect = next_suspect(text, end);
  }
  add_hit(text.size());
  return hits;
}

}  // namespace inquest::logs
