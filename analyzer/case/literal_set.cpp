#include "analyzer/case/literal_set.h"

#include <strings.h>

#include <algorithm>

namespace inquest {
namespace {

constexpr std::size_t kTail = 4;

// Setting this bit folds the case of letters; that it also merges other bytes only costs a comparison.
std::uint64_t shift_in(std::uint64_t window, char byte) {
  return window << 8 | static_cast<unsigned char>(byte) | 0x20;
}

std::uint16_t hash_of(std::uint64_t window) {
  return static_cast<std::uint16_t>(static_cast<std::uint32_t>(window) * 0x9E3779B1U >> 16);
}

bool ends_at(std::string_view text, std::size_t end, const std::string& literal) {
  return end >= literal.size() &&
         strncasecmp(&text[end - literal.size()], literal.data(), literal.size()) == 0;
}

}  // namespace

void LiteralSet::add(std::string_view literal, Tag tag) {
  Entry entry{0, 0, literals_.emplace_back(literal), tag};
  for (const char byte : literal) {
    entry.tail = shift_in(entry.tail, byte);
    entry.mask = entry.mask << 8 | 0xFF;
  }
  if (literal.size() < kTail - 1) return short_.push_back(std::move(entry));
  // One that is a byte too short is filed under every byte that may come before it.
  for (std::uint64_t before = 0; before < (literal.size() < kTail ? 256 : 1); ++before) {
    if (before != 0 && (before & 0x20) == 0) continue;
    const std::uint16_t hash = hash_of(entry.tail | before << 24);
    used_.set(hash);
    by_tail_[hash].push_back(entry);
  }
}

std::vector<LiteralSet::Tag> LiteralSet::find(std::string_view text) const {
  std::vector<Tag> found;
  std::uint64_t window = 0;
  for (std::size_t end = 1; end <= text.size(); ++end) {
    window = shift_in(window, text[end - 1]);
    if (!used_[hash_of(window)]) [[likely]]
      continue;
    for (const Entry& entry : by_tail_.at(hash_of(window))) {
      if ((window & entry.mask) == entry.tail && ends_at(text, end, entry.literal))
        found.push_back(entry.tag);
    }
  }
  for (const Entry& entry : short_) {
    bool present = entry.literal.empty();
    for (std::size_t end = 1; end <= text.size() && !present; ++end)
      present = ends_at(text, end, entry.literal);
    if (present) found.push_back(entry.tag);
  }
  std::ranges::sort(found);
  found.erase(std::ranges::unique(found).begin(), found.end());
  return found;
}

}  // namespace inquest
