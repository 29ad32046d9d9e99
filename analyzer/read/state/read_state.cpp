#include "analyzer/read/state/read_state.h"

#include <array>
#include <sstream>

namespace inquest {

struct StateReader::Dialects {
  Facts& facts;
};

StateReader::StateReader(Facts& facts, std::vector<std::vector<std::string>>& /*commands*/)
    : dialects_(new Dialects{facts}) {}

StateReader::~StateReader() = default;

bool StateReader::read(std::string_view line, Origin origin) {
  if (!line.starts_with("ompi:version:full:")) return false;
  dialects_->facts.set("mpi.version", std::string(line.substr(18)), {std::string(line), origin});
  return true;
}

bool StateReader::in_block() const {
  return false;
}

void StateReader::finish() {}

std::span<const std::string_view> state_triggers() {
  static constexpr std::array<std::string_view, 1> kTriggers = {"ompi:version:"};
  return kTriggers;
}

void read_probe_output(std::string_view output, Origin origin, Facts& facts) {
  std::vector<std::vector<std::string>> commands;
  StateReader reader(facts, commands);
  std::istringstream lines{std::string(output)};
  for (std::string line; std::getline(lines, line);) reader.read(line, origin);
  reader.finish();
}

}  // namespace inquest
