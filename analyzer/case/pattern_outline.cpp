#include "analyzer/case/pattern_outline.h"

#include <algorithm>
#include <cctype>
#include <set>
#include <utility>

#include "analyzer/case/ascii.h"

namespace inquest {
namespace {

using Strings = std::vector<std::string>;

constexpr std::size_t kMostAlternatives = 48;
constexpr std::size_t kLongestPattern = 1000;

struct Part {
  Strings strings = {""};
  bool exact = false;  // the part matches just these; otherwise each of its matches contains one
  Strings also = {};   // if any, each match contains one of these too
};

std::size_t shortest(const Strings& strings) {
  return std::ranges::min(strings, {}, &std::string::size).size();
}

Strings product(const Strings& heads, const Strings& tails) {
  Strings all;
  for (const std::string& head : heads) {
    for (const std::string& tail : tails) all.push_back(head + tail);
  }
  return all;
}

// Literals are found in any case, so "(CUDA|Cuda|cuda)" is one, and leaves room to multiply out further.
void merge_spellings(Strings& strings) {
  auto end = strings.begin();
  for (std::string& string : strings) {
    const auto is_alike = [&](const std::string& kept) {
      return std::ranges::equal(kept, string, {}, lower, lower);
    };
    if (std::none_of(strings.begin(), end, is_alike)) (end++)->swap(string);
  }
  strings.erase(end, strings.end());
}

// Of the sets of strings that it is shown, the two whose shortest are longest.
class Longest {
 public:
  void consider(Strings strings) {
    const std::size_t own = strings.empty() ? 0 : shortest(strings);
    if (own <= second_) return;
    best_.also = std::move(strings);
    second_ = own;
    if (second_ <= first_) return;
    std::swap(best_.strings, best_.also);
    std::swap(first_, second_);
  }

  Part part() && {
    // Short ones would cost more to look for than they save.
    if (second_ < 3) best_.also.clear();
    return std::move(best_);
  }

 private:
  Part best_;
  std::size_t first_ = 0;
  std::size_t second_ = 0;
};

class Outliner {
 public:
  explicit Outliner(std::string_view pattern) : rest_(pattern) {}

  PatternOutline outline() {
    if (rest_.size() > kLongestPattern) return {{""}, false};
    Part whole = alternatives();
    if (lost_ || !rest_.empty()) return {{""}, false};
    // Long literals are rare enough by themselves.
    if (shortest(whole.strings) > 9) whole.also.clear();
    return {std::move(whole.strings), valid_, std::move(whole.also)};
  }

 private:
  bool take(std::string_view prefix) {
    const bool found = rest_.starts_with(prefix);
    if (found) rest_.remove_prefix(prefix.size());
    return found;
  }

  char next() {
    lost_ |= rest_.empty();
    const char byte = rest_.empty() ? '\0' : rest_[0];
    rest_.remove_prefix(rest_.empty() ? 0 : 1);
    valid_ &= static_cast<unsigned char>(byte) < 0x80;
    return byte;
  }

  std::string_view take_any_of(std::string_view bytes) {
    const std::string_view run = rest_.substr(0, rest_.find_first_not_of(bytes));
    rest_.remove_prefix(run.size());
    return run;
  }

  // Most of a pattern is bytes that stand for themselves. The last of them may be repeated, and is left.
  std::string_view take_plain() {
    const auto is_plain = [](char byte) {
      return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') ||
             (byte >= ',' && byte <= '>' && byte != '.') || byte == ' ' || byte == '_';
    };
    const std::size_t count = std::ranges::find_if_not(rest_, is_plain) - rest_.begin();
    const std::string_view plain = rest_.substr(0, std::max<std::size_t>(count, 1) - 1);
    rest_.remove_prefix(plain.size());
    return plain;
  }

  Part alternatives() {
    Part all = sequence();
    while (take("|")) {
      const Part other = sequence();
      if (!all.also.empty() || !other.also.empty()) {
        if (all.also.empty()) all.also = all.strings;
        const Strings& more = other.also.empty() ? other.strings : other.also;
        all.also.insert(all.also.end(), more.begin(), more.end());
      }
      all.strings.insert(all.strings.end(), other.strings.begin(), other.strings.end());
      all.exact &= other.exact;
    }
    return all;
  }

  // Neighbouring exact parts multiply out into longer literals, and the two longest stretches win.
  Part sequence() {
    Longest longest;
    Strings stretch = {""};
    bool exact = true;
    while (!lost_ && !rest_.empty() && rest_[0] != '|' && rest_[0] != ')') {
      if (const std::string_view plain = take_plain(); !plain.empty()) {
        for (std::string& string : stretch) string += plain;
        continue;
      }
      Part part = repeated();
      if (part.exact && part.strings.size() == 1) {
        for (std::string& string : stretch) string += part.strings[0];
      } else if (part.exact && stretch.size() * part.strings.size() <= kMostAlternatives &&
                 shortest(stretch) < 16) {
        stretch = product(stretch, part.strings);
      } else {
        exact = false;
        longest.consider(std::exchange(stretch, part.exact ? part.strings : Strings{""}));
        if (!part.exact) longest.consider(std::move(part.strings));
        longest.consider(std::move(part.also));
      }
    }
    if (exact) return {std::move(stretch), true};
    longest.consider(std::move(stretch));
    return std::move(longest).part();
  }

  Part repeated() {
    // Flags are no atom, so nothing may repeat them.
    if (take("(?i)") || take("(?s)")) return {.exact = true};
    const bool is_group = rest_[0] == '(';
    Part part = atom();
    merge_spellings(part.strings);
    if (take("?")) {
      part.strings.emplace_back();
      part.also.clear();
    } else if (take("+")) {
      part.exact = false;
    } else if (take("*")) {
      part = {};
    } else if (take("{")) {
      const std::string_view least = take_any_of("0123456789");
      const std::string_view most = take(",") ? take_any_of("0123456789") : least;
      lost_ |= least.empty() || !take("}");
      const bool ordered = most.empty() || std::pair(least.size(), least) <= std::pair(most.size(), most);
      valid_ &= !is_group && ordered && least.size() < 3 && most.size() < 3;
      part = {};
    } else {
      return part;
    }
    take("?");
    return part;
  }

  Part atom() {
    const char byte = next();
    if (byte == '(') return group();
    if (byte == '[') return byte_class();
    if (byte == '\\') return escape();
    if (byte == '^' || byte == '$') return {.exact = true};
    lost_ |= byte == '*' || byte == '+' || byte == '?' || byte == '{';
    if (byte == '.' || static_cast<unsigned char>(byte) >= 0x80) return {};
    return {{std::string(1, byte)}, true};
  }

  Part group() {
    if (take("?P<")) {
      const std::string_view name = take_any_of("abcdefghijklmnopqrstuvwxyz_0123456789");
      lost_ |= name.empty() || !take(">") || !names_.insert(name).second;
    } else if (!take("?:")) {
      take("?i:");
    }
    Part inner = alternatives();
    lost_ |= !take(")");
    return inner;
  }

  Part escape() {
    const char byte = next();
    if (std::ispunct(static_cast<unsigned char>(byte)) || byte == ' ') return {{std::string(1, byte)}, true};
    if (byte == 'b' || byte == 'B') return {.exact = true};
    lost_ |= std::string_view("dDsSwWnt").find(byte) == std::string_view::npos;
    return {};
  }

  Part byte_class() {
    Part part{{}, !take("^")};
    char previous = 0;
    do {
      const char byte = next();
      lost_ |= byte == '[' && rest_.starts_with(':');
      if (byte == '\\') {
        const Part escaped = escape();
        valid_ &= !escaped.exact || !escaped.strings[0].empty();
        part.exact = false;
      } else if (byte == '-' && !part.strings.empty() && !rest_.starts_with(']')) {
        valid_ &= std::isalnum(static_cast<unsigned char>(previous)) && !rest_.empty() &&
                  std::isalnum(static_cast<unsigned char>(rest_[0])) && previous <= rest_[0];
        part.exact = false;
      }
      part.exact &= static_cast<unsigned char>(byte) < 0x80;
      part.strings.emplace_back(1, byte);
      previous = byte;
    } while (!lost_ && !take("]"));
    return part.exact && part.strings.size() <= 3 ? part : Part{};
  }

  std::string_view rest_;
  std::set<std::string_view> names_;
  bool valid_ = true;
  bool lost_ = false;  // in syntax that this parser does not know
};

}  // namespace

PatternOutline outline_of(std::string_view pattern) {
  return Outliner(pattern).outline();
}

}  // namespace inquest
