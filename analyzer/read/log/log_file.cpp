#include "analyzer/read/log/log_file.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <iconv.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>

#include "analyzer/read/input_error.h"
#include "analyzer/read/log/read_ahead.h"
#include "analyzer/read/log/skimmer.h"
#include "analyzer/read/read_watch.h"

namespace inquest::logs {
namespace {

constexpr std::size_t kBlock = 1 << 20;
constexpr std::size_t kSample = 8192;
constexpr std::uint64_t kMostBytes = 64ULL << 30;
constexpr std::uint64_t kMostWithoutBreak = 256 << 20;
// Text compresses a few thousand times at the very best.
constexpr std::uint64_t kBombBytes = 256 << 20;
constexpr std::uint64_t kBombRatio = 100'000;

// A crash can leave a stretch of NULs in a log, so those alone make a file binary only if it has no text.
bool is_binary(std::string_view sample) {
  const auto count = [&](auto test) { return static_cast<std::size_t>(std::ranges::count_if(sample, test)); };
  const std::size_t nuls = count([](char byte) { return byte == 0; });
  const std::size_t controls =
      count([](unsigned char byte) { return byte && byte < 32 && (byte < 7 || byte > 13) && byte != 27; });
  const bool has_line = sample.find('\n') < sample.find('\0');
  return sample.starts_with("%PDF-") || (controls > 2 && controls * 25 > sample.size() - nuls) ||
         (nuls * 4 > sample.size() && !has_line);
}

void check_length(const std::string& path, std::uint64_t bytes) {
  if (bytes > kMostBytes) throw InputError(path, "the text is longer than the limit of 64 GiB");
}

// Cuts a stream of bytes at line ends.
class LineCutter {
 public:
  LineCutter(const std::string& path, const std::function<void(std::string_view)>& take)
      : path_(path), take_(take) {}

  void add(std::string_view bytes) {
    const std::size_t last = bytes.rfind('\n');
    unbroken_ = last == std::string_view::npos ? unbroken_ + bytes.size() : 0;
    if (unbroken_ > kMostWithoutBreak && bytes.find('\r') == std::string_view::npos)
      throw InputError(path_, "a line is longer than the limit of 256 MiB");
    if (last != std::string_view::npos) {
      const std::size_t first = held_.empty() ? 0 : bytes.find('\n') + 1;
      held_ += bytes.substr(0, first);
      flush();
      take_(bytes.substr(first, last + 1 - first));
      bytes.remove_prefix(last + 1);
    }
    held_ += bytes;
    if (held_.size() >= kLongestLine) flush();
  }

  void flush() {
    if (!held_.empty()) take_(held_);
    held_.clear();
  }

 private:
  const std::string& path_;
  const std::function<void(std::string_view)>& take_;
  std::string held_;
  std::uint64_t unbroken_ = 0;
};

// Follows the byte-order mark. Without one the bytes pass unchanged.
class Decoder {
 public:
  explicit Decoder(std::string_view& head) {
    if (head.starts_with("\xEF\xBB\xBF")) head.remove_prefix(3);
    if (head.starts_with("\xFF\xFE") || head.starts_with("\xFE\xFF"))
      utf16_.reset(iconv_open("UTF-8", "UTF-16"));
  }

  [[nodiscard]] bool converts() const { return utf16_ != nullptr; }

  std::string_view decode(std::string_view bytes) {
    if (!utf16_) return bytes;
    input_ += bytes;
    output_.resize(input_.size() * 2);
    char* from = input_.data();
    char* to = output_.data();
    std::size_t left = input_.size();
    std::size_t room = output_.size();
    // A lone surrogate is skipped.
    while (iconv(utf16_.get(), &from, &left, &to, &room) == static_cast<std::size_t>(-1) && errno == EILSEQ) {
      from += 2;
      left -= 2;
    }
    input_.erase(0, input_.size() - left);
    return {output_.data(), to};
  }

 private:
  std::unique_ptr<void, decltype(&iconv_close)> utf16_{nullptr, &iconv_close};
  std::string input_;
  std::string output_;
};

class LogArchive {
 public:
  explicit LogArchive(const std::string& path) : path_(path) {
    if (std::error_code ignored; std::filesystem::is_directory(path, ignored))
      throw InputError(path, std::strerror(EISDIR));
    archive_read_support_filter_all(get());
    archive_read_support_format_raw(get());
    archive_read_support_format_empty(get());
    archive_read_support_format_zip(get());
    archive_read_support_format_tar(get());
    // Not by name: libarchive would then read a pipe to its end before closing it, however endless.
    file_.reset(path == "-" ? fdopen(dup(STDIN_FILENO), "rb") : std::fopen(path.c_str(), "rbe"));
    if (!file_) throw InputError(path, std::strerror(errno));
    if (archive_read_open_fd(get(), fileno(file_.get()), kBlock) != ARCHIVE_OK) {
      const int error = archive_errno(get());
      throw InputError(path, error > 0 && error != EILSEQ ? std::strerror(error) : reason());
    }
  }

  bool next_file() {
    for (archive_entry* entry = nullptr; damage_.empty();) {
      const int status = archive_read_next_header(get(), &entry);
      if (status == ARCHIVE_EOF) break;
      if (status < ARCHIVE_WARN) {
        damage_ = reason();
      } else if (archive_entry_filetype(entry) == AE_IFREG) {
        return true;
      }
    }
    return false;
  }

  // Empty at the end of the file. Valid until the next call.
  std::string_view next_block() {
    const void* data = nullptr;
    std::size_t size = 0;
    for (la_int64_t offset = 0; size == 0;) {
      const int status = archive_read_data_block(get(), &data, &size, &offset);
      if (status < ARCHIVE_OK) damage_ = reason();
      if (status != ARCHIVE_OK) return {};
    }
    bytes_ += size;
    ReadWatch::tell(path_, archive_filter_bytes(get(), -1));
    check_length(path_, bytes_);
    if (bytes_ > kBombBytes &&
        bytes_ / kBombRatio > static_cast<std::uint64_t>(archive_filter_bytes(get(), -1)))
      throw InputError(path_, "it expands by more than the limit of 100,000 times");
    return {static_cast<const char*>(data), size};
  }

  // How much has been read, if the text is just the bytes of a regular file.
  std::optional<std::uint64_t> plain_offset() {
    std::error_code ignored;
    const bool is_plain = archive_format(get()) == ARCHIVE_FORMAT_RAW && archive_filter_count(get()) == 1 &&
                          path_ != "-" && std::filesystem::is_regular_file(path_, ignored);
    return is_plain ? std::optional(bytes_) : std::nullopt;
  }

  // To libarchive that is an empty tar file.
  bool is_all_zeros() {
    return archive_file_count(get()) == 0 && archive_format(get()) == ARCHIVE_FORMAT_TAR;
  }

  [[nodiscard]] const std::string& damage() const { return damage_; }

 private:
  archive* get() { return archive_.get(); }
  std::string reason() { return archive_error_string(get()) ? archive_error_string(get()) : "it is damaged"; }

  const std::string& path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, &std::fclose};
  std::unique_ptr<archive, decltype(&archive_read_free)> archive_{archive_read_new(), &archive_read_free};
  std::uint64_t bytes_ = 0;
  std::string damage_;
};

void skim_rest(const std::string& path, std::uint64_t offset, LineCutter& cutter, Skimmer& skimmer) {
  check_length(path, std::filesystem::file_size(path));
  ReadAhead ahead(path, offset);
  for (std::vector<ReadAhead::Block> blocks; !(blocks = ahead.next(skimmer.sieve())).empty();) {
    for (ReadAhead::Block& block : blocks) {
      cutter.add(block.head);
      // A newer sieve lets less through.
      if (block.sieve != skimmer.sieve() && block.hits.size() > 1)
        block.hits = skimmer.sieve()->scan(block.lines);
      if (!skimmer.skip(block.hits)) skimmer.read_sieved(ahead.lines_of(block), block.hits);
      cutter.add(block.tail);
    }
    ReadWatch::tell(path, static_cast<std::int64_t>(blocks.back().offset + blocks.back().size));
  }
}

void stream(const std::string& path, const std::function<void(std::string_view)>& take, Skimmer* skimmer,
            std::vector<std::string>& warnings) {
  LogArchive archive(path);
  bool any_text = false;
  bool any_binary = false;
  while (archive.next_file()) {
    std::string head;
    for (std::string_view block; head.size() < kSample && !(block = archive.next_block()).empty();)
      head += block;
    std::string_view text = head;
    Decoder decoder(text);
    text = decoder.decode(text);
    if (is_binary(text.substr(0, kSample))) {
      any_binary = true;
      continue;
    }
    LineCutter cutter(path, take);
    any_text |= !text.empty();
    cutter.add(text);
    while (!(text = archive.next_block()).empty()) {
      cutter.add(decoder.decode(text));
      const auto offset =
          skimmer && skimmer->sieve() && !decoder.converts() ? archive.plain_offset() : std::nullopt;
      if (!offset) continue;
      skim_rest(path, *offset, cutter, *skimmer);
      cutter.flush();
      return;
    }
    cutter.flush();
  }
  if (!any_text && (any_binary || archive.is_all_zeros()))
    throw InputError(path, "this is a binary file, not a log");
  if (archive.damage().empty()) return;
  if (!any_text) throw InputError(path, archive.damage());
  warnings.push_back(path + ": only its first part could be read: " + archive.damage());
}

}  // namespace

void stream_log(const std::string& path, const std::function<void(std::string_view)>& take,
                std::vector<std::string>& warnings) {
  stream(path, take, nullptr, warnings);
}

void stream_log(const std::string& path, Skimmer& skimmer, std::vector<std::string>& warnings) {
  stream(path, [&](std::string_view text) { skimmer.read(text); }, &skimmer, warnings);
}

}  // namespace inquest::logs
