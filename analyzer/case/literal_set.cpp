#include "analyzer/case/literal_set.h"

#include <strings.h>

#include <algorithm>
#include <utility>

namespace inquest {
namespace {

constexpr std::size_t kTail = 4;

// Setting this bit folds the case of letters; that it also merges other bytes only costs a comparison.
std::uint64_t shift_in(std::uint64_t window, char byte) {
  return window << 8 | static_cast<unsigned char>(byte) | 0x20;
}

std::uint32_t hash_of(std::uint64_t window, int bits) {
  return static_cast<std::uint32_t>(window) * 0x9E3779B1U >> (32 - bits);
}

bool ends_at(std::string_view text, std::size_t end, const std::string& literal) {
  return literal.empty() || (end >= literal.size() &&
                             strncasecmp(&text[end - literal.size()], literal.data(), literal.size()) == 0);
}

}  // namespace

void LiteralSet::add(std::string_view literal, Tag tag) {
  literals_.emplace_back(literal);
  Entry& entry = entries_.emplace_back(Entry{.tag = tag});
  for (const char byte : literal) {
    entry.tail = shift_in(entry.tail, byte);
    entry.mask = entry.mask << 8 | 0xFF;
  }
  const bool is_hashed = literal.size() >= kTail - 1;
  std::uint32_t& bucket = is_hashed ? buckets_[hash_of(entry.tail, kBucketBits)] : too_short_;
  // Dozens of patterns ask for "error", which is then compared once.
  for (std::uint32_t link = bucket; link != 0; link = entries_[link - 1].next) {
    const std::string& other = literals_[link - 1];
    if (entries_[link - 1].tail != entry.tail || other.size() != literal.size() ||
        !ends_at(literal, literal.size(), other))
      continue;
    entry.twin = std::exchange(entries_[link - 1].twin, entries_.size());
    return;
  }
  entry.next = std::exchange(bucket, entries_.size());
  // One that is a byte too short passes the filter after any byte.
  for (std::uint64_t before = 0; is_hashed && before < (literal.size() < kTail ? 256 : 1); ++before) {
    if (literal.size() < kTail && (before & 0x20) == 0 && before != 0) continue;
    const std::uint32_t bit = hash_of(entry.tail | before << 24, kFilterBits);
    filter_[bit / 64] |= std::uint64_t{1} << bit % 64;
  }
}

void LiteralSet::collect(std::uint32_t link, std::uint64_t window, std::string_view text, std::size_t end,
                         std::vector<Tag>& found) const {
  for (; link != 0; link = entries_[link - 1].next) {
    const Entry& entry = entries_[link - 1];
    // The empty literal counts once.
    if ((window & entry.mask) != entry.tail || (entry.mask == 0 && end > 0) ||
        !ends_at(text, end, literals_[link - 1]))
      continue;
    for (std::uint32_t twin = link; twin != 0; twin = entries_[twin - 1].twin)
      found.push_back(entries_[twin - 1].tag);
  }
}

std::vector<LiteralSet::Tag> LiteralSet::find(std::string_view text) const {
  std::vector<Tag> found;
  const std::uint64_t* filter = filter_.data();
  std::uint64_t window = 0;
  for (std::size_t end = 1; end <= text.size(); ++end) {
    window = shift_in(window, text[end - 1]);
    if (const std::uint32_t bit = hash_of(window, kFilterBits); (filter[bit / 64] >> bit % 64 & 1) == 0)
        [[likely]]
      continue;
    for (const std::uint64_t key : {window, window & 0xFFFFFF})
      collect(buckets_[hash_of(key, kBucketBits)], window, text, end, found);
  }
  window = 0;
  for (std::size_t end = 0; too_short_ != 0 && end <= text.size(); ++end) {
    if (end > 0) window = shift_in(window, text[end - 1]);
    collect(too_short_, window, text, end, found);
  }
  std::ranges::sort(found);
  found.erase(std::ranges::unique(found).begin(), found.end());
  return found;
}

}  // namespace inquest
