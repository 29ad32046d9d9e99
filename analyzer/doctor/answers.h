#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "collector/doctor/protocol.h"

// What the probe's ranks printed in one launch.
namespace inquest::doctor {

using probe::Key;

struct Rank {
  std::string host;
  std::int64_t pid = 0;
  std::map<Key, std::string> values;

  [[nodiscard]] bool has(Key key) const { return values.contains(key); }
  [[nodiscard]] std::string text(Key key) const;  // empty if it did not say
  [[nodiscard]] std::optional<std::int64_t> number(Key key) const;
};

struct WrongValues {
  std::size_t place;
  std::size_t rank;  // index into Answers::ranks
  probe::Defect defect;
  std::string description;
};

struct Answers {
  std::vector<Rank> ranks;  // by rank, as far as that is known
  std::set<std::size_t> begun;
  std::set<std::size_t> ended;
  std::set<std::size_t> skipped;
  std::vector<WrongValues> wrong;

  // Whether every rank has accounted for a launch of so many transfers. A lost line must not pass for health.
  [[nodiscard]] bool complete(std::size_t transfers) const;
};

// A line may have a launcher's label before it. One that is damaged is left out.
Answers read_answers(std::string_view output);

// The rest of the output, which is all that signatures are to see.
std::string without_answers(std::string_view output);

}  // namespace inquest::doctor
