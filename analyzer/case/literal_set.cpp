#include "analyzer/case/literal_set.h"

#include <strings.h>

#include <algorithm>

namespace inquest {
namespace {

constexpr std::size_t kTail = 4;

// Setting this bit folds the case of letters; that it also merges other bytes only costs a comparison.
std::uint32_t shift_in(std::uint32_t window, char byte) {
  return window << 8 | static_cast<unsigned char>(byte) | 0x20;
}

std::uint16_t hash_of(std::uint32_t window) {
  return static_cast<std::uint16_t>(window * 0x9E3779B1U >> 16);
}

bool ends_at(std::string_view text, std::size_t end, const std::string& literal) {
  if (end < literal.size()) return false;
  const char* start = &text[end - literal.size()];
  return (*start | 0x20) == (literal[0] | 0x20) && strncasecmp(start, literal.data(), literal.size()) == 0;
}

}  // namespace

void LiteralSet::add(std::string_view literal, Tag tag) {
  std::uint32_t window = 0;
  for (const char byte : literal) window = shift_in(window, byte);
  if (literal.size() >= kTail) used_.set(hash_of(window));
  (literal.size() < kTail ? short_ : by_tail_[hash_of(window)]).push_back({std::string(literal), tag});
}

std::vector<LiteralSet::Tag> LiteralSet::find(std::string_view text) const {
  std::vector<Tag> found;
  std::uint32_t window = 0;
  for (std::size_t end = 1; end <= text.size(); ++end) {
    window = shift_in(window, text[end - 1]);
    if (!used_[hash_of(window)]) continue;
    for (const Entry& entry : by_tail_.at(hash_of(window))) {
      if (ends_at(text, end, entry.literal)) found.push_back(entry.tag);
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

std::vector<std::string> LiteralSet::literals() const {
  std::vector<std::string> all;
  for (const Entry& entry : short_) all.push_back(entry.literal);
  for (const auto& [hash, entries] : by_tail_) {
    for (const Entry& entry : entries) all.push_back(entry.literal);
  }
  return all;
}

}  // namespace inquest
