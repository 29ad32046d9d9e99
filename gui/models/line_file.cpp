#include "gui/models/line_file.h"

#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "analyzer/case/ascii.h"
#include "analyzer/read/bundle/bundle.h"
#include "analyzer/read/input_error.h"
#include "analyzer/read/log/log_file.h"

namespace inquest::gui {
namespace {

constexpr std::int64_t kBlock = 32 << 10;

std::string read_at(std::FILE* file, std::int64_t offset, std::int64_t size) {
  std::string bytes(size, '\0');
  bytes.resize(std::max<ssize_t>(pread(fileno(file), bytes.data(), bytes.size(), offset), 0));
  return bytes;
}

QString as_on_terminal(std::string_view line) {
  static const RE2 colour(R"(\x1b\[[0-9;]*[mK]|\r$)", RE2::Latin1);
  std::string text(line.substr(0, LineFile::kLongestShown));
  RE2::GlobalReplace(&text, colour, "");
  constexpr std::size_t kTab = 8;
  for (std::size_t tab = 0; (tab = text.find('\t', tab)) < LineFile::kLongestShown;)
    text.replace(tab, 1, kTab - (tab % kTab), ' ');
  return shown(text) + (line.size() > LineFile::kLongestShown ? " …" : "");
}

}  // namespace

LineFile LineFile::of_file(const std::string& path) {
  LineFile text(path);
  text.file_.reset(std::fopen(path.c_str(), "rbe"));
  if (!text.file_) throw InputError(path, std::strerror(errno));
  // A plain file is read where it is. Any other is copied as it is unpacked.
  bool plain = true;
  std::vector<std::string> warnings;
  const auto take = [&](std::string_view piece) {
    if (text.bytes_ == 0 && plain && read_at(text.file_.get(), 0, std::ssize(piece)) != piece) {
      plain = false;
      text.file_.reset();
    }
    if (!plain) text.spool(piece);
    text.index(piece);
  };
  logs::stream_log(path, take, warnings);
  return text;
}

LineFile LineFile::of_log(const OpenCase& open, std::uint32_t source) {
  const std::vector<std::string>& sources = open.diagnosis.job.sources;
  const std::string& name = sources.at(source);
  if (name.starts_with('/')) return of_file(name);
  // Bundles are read in order, and several may have a log of this name.
  auto earlier = std::count(sources.begin(), sources.begin() + source, name);
  for (const std::string& input : open.inputs) {
    if (!is_bundle(input)) continue;
    for (const Log& log : read_bundle(input).logs) {
      if (log.name != name || earlier-- > 0) continue;
      LineFile text(name);
      text.spool(log.text);
      text.index(log.text);
      return text;
    }
  }
  throw InputError(name, "this log is no longer in its bundle");
}

void LineFile::spool(std::string_view text) {
  if (!file_) file_.reset(std::tmpfile());
  if (!file_ || std::fwrite(text.data(), 1, text.size(), file_.get()) != text.size() ||
      std::fflush(file_.get()) != 0)
    throw InputError(name_,
                     std::string("it cannot be unpacked into a temporary file: ") + std::strerror(errno));
}

void LineFile::index(std::string_view text) {
  while (!text.empty()) {
    if (!in_line_) {
      ++lines_;
      if (blocks_.empty() || bytes_ - blocks_.back().offset >= kBlock) blocks_.push_back({lines_, bytes_});
    }
    const std::size_t end = text.find('\n');
    in_line_ = end == std::string_view::npos;
    const std::size_t taken = in_line_ ? text.size() : end + 1;
    bytes_ += static_cast<std::int64_t>(taken);
    text.remove_prefix(taken);
  }
}

std::size_t LineFile::block_of(std::int64_t line) const {
  return std::ranges::upper_bound(blocks_, std::max<std::int64_t>(line, 1), {}, &Block::line) -
         blocks_.begin() - 1;
}

std::string LineFile::bytes(std::size_t block, std::int64_t most) const {
  const std::int64_t end = block + 1 < blocks_.size() ? blocks_[block + 1].offset : bytes_;
  return read_at(file_.get(), blocks_[block].offset, std::min(end - blocks_[block].offset, most));
}

QStringList LineFile::lines(std::int64_t first, int count) const {
  QStringList found;
  if (first > lines_ || lines_ == 0) return found;
  for (std::size_t block = block_of(first); block < blocks_.size() && found.size() < count; ++block) {
    const std::string text = bytes(block, kBlock + kLongestShown + 1);
    if (text.empty()) break;  // the file has been cut short since
    std::string_view rest = text;
    for (std::int64_t line = blocks_[block].line; !rest.empty() && found.size() < count; ++line) {
      const std::string_view one = rest.substr(0, rest.find('\n'));
      rest.remove_prefix(std::min(rest.size(), one.size() + 1));
      if (line >= first) found.push_back(as_on_terminal(one));
    }
  }
  return found;
}

std::optional<std::int64_t> LineFile::find(const QString& text, std::int64_t from, bool backwards,
                                           Errand& errand) const {
  const std::string wanted = lowered(text.toStdString());
  const auto total = std::ssize(blocks_);
  if (wanted.empty() || total == 0) return std::nullopt;
  const auto start = static_cast<std::int64_t>(block_of(from));
  // The first block comes again at the end, for its lines on the other side of `from`.
  for (std::int64_t step = 0; step <= total; ++step) {
    errand.advance(step, total);
    const std::size_t block = (start + (backwards ? total - step : step)) % total;
    const std::string haystack = lowered(bytes(block, bytes_));
    std::optional<std::int64_t> best;
    std::int64_t line = blocks_[block].line;
    const char* counted_to = haystack.data();
    const char* const end = haystack.data() + haystack.size();
    for (const char* at = counted_to;
         (at = static_cast<const char*>(memmem(at, end - at, wanted.data(), wanted.size()))) != nullptr;
         ++at) {
      line += std::count(std::exchange(counted_to, at), at, '\n');
      if (step == 0 && (backwards ? line >= from : line <= from)) continue;
      if (backwards || !best) best = line;
    }
    if (best) return best;
  }
  return std::nullopt;
}

std::string find_source(const std::string& file, const std::vector<std::string>& folders) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  if (file.starts_with('/') && fs::is_regular_file(file, ignored)) return file;
  for (std::size_t start = file.find_first_not_of('/'); start < file.size();) {
    for (const std::string& folder : folders) {
      std::string candidate = folder + '/' + file.substr(start);
      if (fs::is_regular_file(candidate, ignored)) return candidate;
    }
    start = file.find_first_not_of('/', file.find('/', start));
  }
  return "";
}

}  // namespace inquest::gui
