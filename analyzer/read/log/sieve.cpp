#include "analyzer/read/log/sieve.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <limits>

#include "analyzer/case/ascii.h"

#ifdef __x86_64__
#define VECTORISED [[gnu::target_clones("avx2", "default")]]
#else
#define VECTORISED
#endif

namespace inquest::logs {
namespace {

constexpr int kHashBits = 18;
constexpr std::size_t kSlots = 1 << kHashBits;
constexpr std::size_t kGroup = 4;
constexpr std::size_t kLanes = 8;
constexpr std::size_t kRow = kLanes * kGroup;
constexpr std::size_t kPage = 64 * kRow;
// Folds case, and leaves 64 values that a byte can have.
constexpr std::uint32_t kFold = 0x5F5F5F5F;
constexpr std::uint32_t kFactor = 0x9E3779B1;

std::uint32_t group_at(const char* bytes) {
  std::uint32_t group = 0;
  std::memcpy(&group, bytes, kGroup);
  return group & kFold;
}

std::uint32_t slot_of(std::uint32_t group) {
  return group * kFactor >> (32 - kHashBits);
}

std::uint8_t bit_of(std::uint32_t group) {
  return 1U << (group * kFactor >> (29 - kHashBits) & 7);
}

// A bit for each row of a page in which some group's slot is marked. Reads two bytes past the page.
VECTORISED std::uint64_t suspect_rows(const char* page, const std::uint8_t* marks) {
  using Lanes [[gnu::vector_size(kRow)]] = std::uint32_t;
  // Loads are what limits this, so each fetches two slots.
  alignas(kRow) std::array<std::uint64_t, kPage / kGroup> slots;
#pragma GCC unroll 8
  for (std::size_t half = 0; half < 2 * kPage / kRow; ++half) {
    Lanes groups;
    std::memcpy(&groups, page + (half / 2 * kRow) + (half % 2 * 2), kRow);
    groups = (groups & kFold) * kFactor >> (32 - kHashBits);
    std::memcpy(&slots[half * kLanes / 2], &groups, kRow);
  }
  std::uint64_t rows = 0;
  for (std::size_t row = 0; row < kPage / kRow; ++row) {
    std::uint8_t any = 0;
#pragma GCC unroll 16
    for (std::size_t pair = 0; pair < kLanes; ++pair) {
      const std::uint64_t two = slots[(row * kLanes) + pair];
      any |= marks[two & 0xFFFFFFFF] | marks[two >> 32];
    }
    rows |= static_cast<std::uint64_t>(any != 0) << row;
  }
  return rows;
}

VECTORISED std::uint64_t count_lines(const char* text, std::size_t size) {
  // A narrow counter over a fixed length is what the compiler turns into vector code.
  constexpr std::size_t kStep = 224;
  std::uint64_t count = 0;
  for (; size >= kStep; text += kStep, size -= kStep) {
    unsigned char in_step = 0;
#pragma GCC unroll 14
    for (std::size_t index = 0; index < kStep; ++index) in_step += text[index] == '\n' ? 1 : 0;
    count += in_step;
  }
  // Not std::count: Clang 19 leaves out templates that only a cloned function uses.
  for (std::size_t index = 0; index < size; ++index) count += text[index] == '\n' ? 1 : 0;
  return count;
}

struct Form {
  std::uint32_t group;
  std::uint32_t lead;  // bytes before the second one of the window
};

// A literal may start at an odd or an even byte, so it is known by two groups, one byte apart. These are the
// forms that they may have, where `padded` has a line feed for whatever comes before and after the literal.
void forms_at(std::string_view padded, std::vector<Form>& forms) {
  forms.clear();
  const bool has_gap = padded.substr(2, kGroup - 2).find(' ') != std::string_view::npos;
  for (std::size_t gap = 1; gap <= (has_gap ? kGroup - 1 : 1); ++gap) {
    // Where the second byte is a space, it is taken to be the last of its run, which any byte may precede.
    std::array<char, kGroup * kGroup> window{padded[1] == ' ' ? '\n' : padded[0], padded[1]};
    char* end = &window[2];
    for (const char byte : padded.substr(2, kGroup - 1)) end = std::fill_n(end, byte == ' ' ? gap : 1, byte);
    for (const std::uint32_t lead : {1, 0}) {
      std::array<char, kGroup> group{};
      std::copy_n(&window[1 - lead], kGroup, group.begin());
      char* unknown = std::ranges::find(group, '\n');
      if (unknown == group.end()) forms.push_back({group_at(group.data()), lead});
      for (int byte = 0; unknown != group.end() && byte <= 0x5F; ++byte) {
        if ((byte & 0x20) != 0) continue;
        *unknown = static_cast<char>(byte);
        forms.push_back({group_at(group.data()), lead});
      }
    }
  }
}

bool is_blank(char byte) {
  return byte == ' ' || byte == '\t';
}

// Whether the text goes on as the literal does, in either direction. Any white space fits any other.
template <typename Place>
bool continues(Place text, const Place& text_end, Place literal, const Place& literal_end) {
  while (literal != literal_end) {
    if (text == text_end) return false;
    if (is_blank(*literal) && is_blank(*text)) {
      while (literal != literal_end && is_blank(*literal)) ++literal;
      while (text != text_end && is_blank(*text)) ++text;
    } else if (lower(*literal++) != lower(*text++)) {
      return false;
    }
  }
  return true;
}

// Whether the literal is in the text, with its byte `position` at `at`.
bool lies_at(std::string_view text, std::size_t at, std::string_view literal, std::size_t position) {
  if (at >= text.size() ||
      !continues(text.begin() + at, text.end(), literal.begin() + position, literal.end()))
    return false;
  text = text.substr(0, at + 1);
  literal = literal.substr(0, position + 1);
  return continues(text.rbegin(), text.rend(), literal.rbegin(), literal.rend());
}

}  // namespace

Sieve::Sieve(std::vector<std::string> literals) : literals_(std::move(literals)), marks_(kSlots) {}

std::unique_ptr<Sieve> Sieve::build(std::vector<std::string> literals, std::string_view sample) {
  if (std::ranges::any_of(literals, [](const std::string& literal) { return literal.size() < kGroup - 1; }))
    return nullptr;
  std::vector<std::uint16_t> counts(kSlots);
  for (std::size_t at = 0; at + kGroup <= sample.size(); ++at) {
    std::uint16_t& count = counts[slot_of(group_at(&sample[at]))];
    if (count < std::numeric_limits<std::uint16_t>::max()) ++count;
  }
  std::unique_ptr<Sieve> sieve(new Sieve(std::move(literals)));
  for (std::uint32_t literal = 0; literal < sieve->literals_.size(); ++literal) sieve->add(literal, counts);
  return sieve;
}

void Sieve::add(std::uint32_t literal, const std::vector<std::uint16_t>& counts) {
  const std::string& text = literals_[literal];
  const std::uint32_t padding = text.size() > 2 * kGroup ? 0 : 1;
  const std::string padded = padding == 0 ? text : '\n' + text + '\n';
  std::vector<Form> best;
  std::vector<Form> forms;
  std::uint32_t position = 0;
  std::uint64_t least = std::numeric_limits<std::uint64_t>::max();
  for (std::uint32_t offset = 0; offset + kGroup < padded.size() && least > 0; ++offset) {
    // A group with an unknown byte has 64 forms, which is no match for one that the sample lacks.
    constexpr std::uint64_t kFew = 8;
    if (least < kFew && padded[offset + 1] == ' ') continue;
    forms_at(std::string_view(padded).substr(offset), forms);
    // Groups that are marked already cost nothing more.
    std::uint64_t cost = 0;
    for (const Form& form : forms)
      cost += counts[slot_of(form.group)] * 4 + (marks_[slot_of(form.group)] ? 0 : 1);
    if (cost >= least) continue;
    least = cost;
    std::swap(best, forms);
    position = offset + 1 - padding;
  }
  for (const auto [group, lead] : best) {
    marks_[slot_of(group)] |= bit_of(group);
    anchors_[group].push_back({literal, position, lead});
  }
}

bool Sieve::confirms(std::uint32_t group, std::string_view text, std::size_t at) const {
  const auto found = anchors_.find(group);
  return found != anchors_.end() && std::ranges::any_of(found->second, [&](const Anchor& anchor) {
           return lies_at(text, at + anchor.lead, literals_[anchor.literal], anchor.position);
         });
}

std::vector<Sieve::Hit> Sieve::scan(std::string_view text) const {
  std::vector<Hit> hits;
  Hit last;
  const auto add_hit = [&](std::size_t start) {
    last = {start, last.index + count_lines(text.data() + last.start, start - last.start)};
    hits.push_back(last);
  };
  std::size_t settled = 0;  // the end of the last line that was hit
  std::string last_page;
  for (std::size_t start = 0; start < text.size(); start += kPage) {
    const char* page = &text[start];
    if (start + kPage + 2 > text.size())
      page = last_page.assign(text.substr(start)).append(kPage + 2, '\n').data();
    for (std::uint64_t rows = suspect_rows(page, marks_.data()); rows != 0; rows &= rows - 1) {
      const std::size_t row = std::countr_zero(rows) * kRow;
      for (std::size_t in_page = row; in_page < row + kRow; in_page += 2) {
        const std::uint32_t group = group_at(page + in_page);
        const std::size_t at = start + in_page;
        if (!(marks_[slot_of(group)] & bit_of(group)) || at < settled || !confirms(group, text, at)) continue;
        // The group's first byte may be the line feed before the literal, but its second is within it.
        add_hit(text.rfind('\n', at) + 1);
        settled = std::min(text.find('\n', at + 1), text.size());
      }
    }
  }
  add_hit(text.size());
  return hits;
}

}  // namespace inquest::logs
