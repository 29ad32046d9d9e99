#include "analyzer/doctor/examination.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/diagnose/facts/wording.h"

namespace inquest::doctor {

std::string_view to_string(Outcome outcome) {
  constexpr std::array<std::string_view, 9> kNames = {"skipped", "not_run", "passed", "warning", "failed",
                                                      "wrong",   "crashed", "caught", "hung"};
  return probe::name_in(kNames, outcome);
}

const Trial* Problem::cure() const {
  const auto found = std::ranges::find_if(trials, &Trial::worked);
  return found == trials.end() ? nullptr : &*found;
}

bool Examination::healthy() const {
  return std::ranges::none_of(problems, is_failure, &Problem::outcome);
}

Places Examination::places_of(std::size_t problem) const {
  Places places;
  for (std::size_t place = 0; place < transfers.size(); ++place) {
    if (transfers[place].problem == problem) places.push_back(place);
  }
  return places;
}

std::string describe(const probe::Transfer& transfer) {
  return fmt::format("{} of {} from {} to {} memory, {}", name_in(probe::kCallNames, transfer.call),
                     size_text(transfer.bytes()), name_in(probe::kMemoryNames, transfer.from),
                     name_in(probe::kMemoryNames, transfer.to),
                     transfer.between_nodes ? "between nodes" : "within a node");
}

}  // namespace inquest::doctor
