#pragma once

#include <cstdint>
#include <cstdio>
#include <deque>
#include <future>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/read/log/sieve.h"

namespace inquest::logs {

// Reads and sieves the rest of a plain file on other threads. Copying a file out of the kernel takes as long
// as sieving it, so each thread does both, in blocks that stay in its cache.
class ReadAhead {
 public:
  struct Block {
    std::string head;          // up to its first line feed, or all of it
    std::uint64_t offset = 0;  // in the file, of the whole lines between head and tail
    std::size_t size = 0;
    std::shared_ptr<const Sieve> sieve;
    std::vector<Sieve::Hit> hits;  // in those lines
    std::string lines;             // kept only if one was hit
    std::string tail;              // after its last line feed
  };

  // Throws InputError, as the others do.
  ReadAhead(const std::string& path, std::uint64_t offset);

  // The next blocks, or none at the end. Blocks further on will be sieved with this sieve.
  std::vector<Block> next(const std::shared_ptr<const Sieve>& sieve);

  std::string_view lines_of(Block& block) const;

 private:
  std::string_view read(std::uint64_t offset, std::string& buffer) const;
  [[nodiscard]] std::vector<Block> read_stretch(std::uint64_t offset,
                                                const std::shared_ptr<const Sieve>& sieve) const;

  const std::string& path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::uint64_t offset_;  // of the first stretch that is not yet asked for
  bool ended_ = false;
  std::deque<std::future<std::vector<Block>>> stretches_;
};

}  // namespace inquest::logs
