#pragma once

#include <cstdint>
#include <future>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "analyzer/read/log/floods.h"
#include "analyzer/read/log/log_reader.h"
#include "analyzer/read/log/sieve.h"

namespace inquest::logs {

// Feeds a reader the lines of a text. A ticket is read in full. Further into a large log only the lines with
// a trigger are, with the blocks that they open.
class Skimmer {
 public:
  explicit Skimmer(LogReader& reader) : reader_(reader) {}

  // Takes whole lines, or a part of a very long one.
  void read(std::string_view text);

  // For a caller that sieves whole lines itself. Null while every line is needed.
  [[nodiscard]] const std::shared_ptr<const Sieve>& sieve() const { return sieve_; }
  // Passes over the lines that gave these hits, unless one of them is needed.
  bool skip(const std::vector<Sieve::Hit>& hits);
  void read_sieved(std::string_view text, const std::vector<Sieve::Hit>& hits);

 private:
  // Both take the text that the sieve will be used on.
  void order_sieve(std::string_view text);
  void renew_sieve(std::string_view text);
  // Returns the line.
  std::string_view read_line(std::string_view& text);
  std::vector<Sieve::Hit> without_floods(std::string_view text, const std::vector<Sieve::Hit>& hits);
  void read_hits(std::string_view text, const std::vector<Sieve::Hit>& all);

  LogReader& reader_;
  std::uint64_t line_ = 1;
  std::uint64_t bytes_read_in_full_ = 0;
  std::optional<std::size_t> sieve_version_;  // of the reader's triggers
  std::shared_ptr<const Sieve> sieve_;
  std::future<std::unique_ptr<Sieve>> next_sieve_;
  Floods floods_;
  std::unique_ptr<const Sieve> sieve_of_numbers_;  // for the lines in which a number may matter
};

}  // namespace inquest::logs
