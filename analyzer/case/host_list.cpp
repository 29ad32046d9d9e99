#include "analyzer/case/host_list.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <unordered_set>

namespace inquest {
namespace {

constexpr std::size_t kMostHosts = 1'000'000;

// What stands between a pair of brackets. Empty if it is malformed.
Hosts expand_numbers(re2::StringPiece rest) {
  static const RE2 digits(R"((\d):)");
  static const RE2 range(R"((\d{1,9})(?:-(\d{1,9}))?(?:,|$))");
  std::size_t width = 0;
  RE2::Consume(&rest, digits, &width);
  Hosts numbers;
  for (std::string first, last; !rest.empty();) {
    if (!RE2::Consume(&rest, range, &first, &last)) return {};
    const int end = std::stoi(last.empty() ? first : last);
    for (int number = std::stoi(first); number <= end; ++number) {
      if (numbers.size() == kMostHosts) return {};
      numbers.push_back(fmt::format("{:0{}}", number, std::max(width, first.size())));
    }
  }
  return numbers;
}

}  // namespace

std::string short_name(std::string_view host) {
  const bool is_address = host.find_first_not_of("0123456789.") == std::string_view::npos;
  return std::string(is_address ? host : host.substr(0, host.find('.')));
}

Hosts expand_hosts(std::string_view list) {
  static const RE2 item(R"(((?:[\w.-]|\[[\d:,-]+\]){1,255})(?::[\w*]+)?(?:[,\s]+|$))");
  static const RE2 piece(R"(([\w.-]+)|\[([^\]]+)\])");
  Hosts hosts;
  std::unordered_set<std::string> seen;
  std::size_t made = 0;
  for (re2::StringPiece rest(list.data(), list.size()), pattern; !rest.empty();) {
    if (!RE2::Consume(&rest, item, &pattern)) return {};
    Hosts names = {""};
    for (std::string text, numbers; RE2::Consume(&pattern, piece, &text, &numbers);) {
      const Hosts endings = numbers.empty() ? Hosts{text} : expand_numbers(numbers);
      if (endings.empty() || made + (names.size() * endings.size()) > kMostHosts) return {};
      Hosts longer;
      for (const std::string& name : names) {
        for (const std::string& ending : endings) longer.push_back(name + ending);
      }
      names = std::move(longer);
    }
    made += names.size();
    for (const std::string& name : names) {
      if (seen.insert(name).second) hosts.push_back(name);
    }
  }
  return hosts;
}

std::string compress_hosts(const Hosts& hosts) {
  static const RE2 numbered(R"((.*\D)(\d{1,9}))");
  std::vector<std::string> items;
  for (std::size_t next = 0; next < hosts.size();) {
    const std::size_t start = next;
    std::string stem;
    std::vector<std::string> ranges;
    for (std::string own, first; next < hosts.size() && RE2::FullMatch(hosts[next], numbered, &own, &first) &&
                                 (next == start || own == stem);) {
      stem = own;
      const auto name_of = [&](int number) { return fmt::format("{:0{}}", number, first.size()); };
      int last = std::stoi(first);
      for (++next; next < hosts.size() && hosts[next] == stem + name_of(last + 1); ++next) ++last;
      ranges.push_back(name_of(last) == first ? first : first + '-' + name_of(last));
    }
    next = std::max(next, start + 1);
    items.push_back(next == start + 1 ? hosts[start] : fmt::format("{}[{}]", stem, fmt::join(ranges, ",")));
  }
  return fmt::to_string(fmt::join(items, ","));
}

}  // namespace inquest
