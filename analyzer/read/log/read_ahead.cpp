#include "analyzer/read/log/read_ahead.h"

#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "analyzer/read/input_error.h"

namespace inquest::logs {
namespace {

constexpr std::size_t kBlock = 128 << 10;
constexpr std::size_t kStretch = 32 * kBlock;
// Not by the number of cores, which would then decide from where on a new sieve applies.
constexpr std::size_t kStretchesAhead = 4;

}  // namespace

ReadAhead::ReadAhead(const std::string& path, std::uint64_t offset)
    : path_(path), file_(std::fopen(path.c_str(), "re"), &std::fclose), offset_(offset) {
  if (!file_) throw InputError(path, std::strerror(errno));
}

std::string_view ReadAhead::read(std::uint64_t offset, std::string& buffer) const {
  std::size_t size = 0;
  for (ssize_t more = 1; more > 0 && size < buffer.size(); size += more) {
    more = pread(fileno(file_.get()), &buffer[size], buffer.size() - size, static_cast<off_t>(offset + size));
    if (more < 0) throw InputError(path_, std::strerror(errno));
  }
  return {buffer.data(), size};
}

std::vector<ReadAhead::Block> ReadAhead::read_stretch(std::uint64_t offset,
                                                      const std::shared_ptr<const Sieve>& sieve) const {
  std::vector<Block> blocks;
  std::string buffer(kBlock, '\0');
  for (std::size_t done = 0, size = kBlock; done < kStretch && size == kBlock; done += size) {
    const std::string_view text = read(offset + done, buffer);
    size = text.size();
    if (size == 0) break;
    const std::size_t first = std::min(text.find('\n'), size - 1) + 1;
    const std::size_t end = first < size ? text.rfind('\n') + 1 : size;
    const std::string_view lines = text.substr(first, end - first);
    Block& block = blocks.emplace_back(Block{.head = std::string(text.substr(0, first)),
                                             .offset = offset + done + first,
                                             .size = lines.size(),
                                             .sieve = sieve,
                                             .hits = sieve->scan(lines),
                                             .tail = std::string(text.substr(end))});
    if (block.hits.size() > 1) block.lines = lines;
  }
  return blocks;
}

std::vector<ReadAhead::Block> ReadAhead::next(const std::shared_ptr<const Sieve>& sieve) {
  if (ended_) return {};
  // Where no thread can be had, the work is deferred.
  for (; stretches_.size() < kStretchesAhead; offset_ += kStretch) {
    stretches_.push_back(std::async(std::launch::async | std::launch::deferred,
                                    [this, offset = offset_, sieve] { return read_stretch(offset, sieve); }));
  }
  std::vector<Block> blocks = stretches_.front().get();
  stretches_.pop_front();
  // A running job's log may have grown since, but what lies between is missing.
  ended_ = blocks.empty() || blocks.back().offset + blocks.back().size + blocks.back().tail.size() <
                                 offset_ - (stretches_.size() * kStretch);
  return blocks;
}

std::string_view ReadAhead::lines_of(Block& block) const {
  if (block.lines.size() == block.size) return block.lines;
  block.lines.resize(block.size);
  if (read(block.offset, block.lines).size() < block.size)
    throw InputError(path_, "it shrank while it was read");
  return block.lines;
}

}  // namespace inquest::logs
