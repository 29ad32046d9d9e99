#include "analyzer/read/log/skimmer.h"

#include <algorithm>

namespace inquest::logs {
namespace {

// Reading this much line by line takes about as long as compiling the triggers.
constexpr std::uint64_t kReadInFull = 1 << 20;
constexpr std::size_t kPreview = 64 << 10;
constexpr std::size_t kStride = 256 << 10;

std::uint64_t count_lines(std::string_view text) {
  // A narrow counter over a fixed length is what the compiler turns into vector code.
  constexpr std::size_t kRow = 128;
  std::uint64_t count = 0;
  for (; text.size() >= kRow; text.remove_prefix(kRow)) {
    unsigned char in_row = 0;
    for (std::size_t index = 0; index < kRow; ++index) in_row += text[index] == '\n' ? 1 : 0;
    count += in_row;
  }
  return count + std::ranges::count(text, '\n');
}

// Patterns see single spaces where the log may have several. If any gap is wider, the words before the first
// such gap are followed by two spaces.
void add_spellings(const std::string& literal, std::vector<std::string>& into) {
  into.push_back(literal);
  for (std::size_t gap = 1; (gap = literal.find(' ', gap)) < literal.size() - 1; ++gap) {
    into.push_back(gap * 2 >= literal.size() ? literal.substr(0, gap) + "  " : ' ' + literal.substr(gap));
  }
}

}  // namespace

void Skimmer::compile() {
  compiled_ = true;
  std::vector<std::string> literals;
  for (const std::string& trigger : reader_.triggers()) {
    if (trigger.empty()) return;
    add_spellings(trigger, literals);
  }
  std::ranges::sort(literals);
  literals.erase(std::ranges::unique(literals).begin(), literals.end());
  std::vector<const char*> starts;
  std::vector<std::size_t> lengths;
  for (const std::string& literal : literals) {
    starts.push_back(literal.data());
    lengths.push_back(literal.size());
  }
  const std::vector<unsigned> flags(literals.size(), HS_FLAG_CASELESS);
  hs_database_t* database = nullptr;
  hs_compile_error_t* error = nullptr;
  hs_scratch_t* scratch = nullptr;
  // Without a database, as on a CPU that Vectorscan does not support, every line is read.
  if (hs_compile_lit_multi(starts.data(), flags.data(), nullptr, lengths.data(), literals.size(),
                           HS_MODE_BLOCK, nullptr, &database, &error) != HS_SUCCESS) {
    hs_free_compile_error(error);
    return;
  }
  database_.reset(database);
  if (hs_alloc_scratch(database, &scratch) == HS_SUCCESS) scratch_.reset(scratch);
}

void Skimmer::read_line(std::string_view& text) {
  const std::size_t length = std::min(text.find('\n'), text.size());
  reader_.read(text.substr(0, length), line_);
  line_ += length < text.size() ? 1 : 0;
  text.remove_prefix(std::min(length + 1, text.size()));
}

void Skimmer::skim(std::string_view text) {
  const auto stop = [](unsigned, unsigned long long, unsigned long long end, unsigned, void* hit) {
    *static_cast<std::size_t*>(hit) = end - 1;
    return 1;
  };
  while (!text.empty()) {
    if (!reader_.needs_next_line()) {
      std::size_t hit = text.size();
      hs_scan(database_.get(), text.data(), text.size(), 0, scratch_.get(), stop, &hit);
      const std::size_t start = hit == text.size() ? hit : text.rfind('\n', hit) + 1;
      line_ += count_lines(text.substr(0, start));
      text.remove_prefix(start);
    }
    if (!text.empty()) read_line(text);
  }
}

void Skimmer::read(std::string_view text) {
  if (bytes_ == 0) reader_.preview(text.substr(0, kPreview));
  while (!text.empty()) {
    // A stretch that stays in the cache is scanned and then counted.
    std::string_view stretch = text.substr(0, std::min(text.find('\n', kStride), text.size() - 1) + 1);
    text.remove_prefix(stretch.size());
    if (bytes_ >= kReadInFull && !compiled_) compile();
    bytes_ += stretch.size();
    if (scratch_) {
      skim(stretch);
    } else {
      while (!stretch.empty()) read_line(stretch);
    }
  }
}

}  // namespace inquest::logs
