#include <fmt/format.h>

#include "collector/recorder/rows/describe.h"
#include "collector/symbols/places.h"

namespace inquest::recorder {
namespace {

std::string call_of(const flight::Race& race) {
  const auto kind = static_cast<std::size_t>(race.call);
  return kind < flight::kShapes.size() ? std::string(flight::shape_of(race.call).name) : "MPI";
}

Frame caller_at(Word return_address, const AddressSpace& space) {
  const auto [module, offset] = space.place_of(return_address);
  if (!module) return {};
  Frame frame = module->symbolizer() ? module->symbolizer()->frames_at(offset, true).front() : Frame();
  frame.module = module->row().path;
  frame.offset = offset;
  return frame;
}

}  // namespace

void describe_checks(Description& description) {
  constexpr std::array kKinds = {"", "unsupported", "freed", "overrun", "in_use", "overlap"};
  const flight::FlightRecord& record = description.client.record();
  const flight::Violation& violation = record.violation;
  if (const std::size_t kind = static_cast<std::size_t>(violation.kind) % kKinds.size(); kind != 0) {
    description.rows.violations.push_back({.process = description.process,
                                           .kind = kKinds[kind],
                                           .address = stored(violation.address),
                                           .other_address = violation.other_address != 0
                                                                ? stored(violation.other_address)
                                                                : store::MaybeInteger()});
  }
  for (std::uint64_t age = 0; age < record.races.size(); ++age) {
    const flight::Race& race = record.races.at_age(age);
    description.rows.violations.push_back(
        {.process = description.process,
         .kind = "race",
         .address = stored(race.address),
         .call = call_of(race),
         .site = description.stacks.add_returns(description.space, std::span(&race.site, 1)),
         .work = demangle(text_of(race.work))});
  }
}

std::string warning_of_race(Client& client, Modules& modules) {
  const flight::FlightRecord& record = client.record();
  if (record.races.size() == 0) return "";
  client.refresh_snapshot();
  const flight::Race& race = record.races.at_age(0);
  std::string line = fmt::format(
      "inquest: warning: {} at {} in rank {} sends a buffer while {} is still running on the GPU. If that "
      "writes the "
      "buffer, wait for it first: MPI does not.",
      call_of(race), place_of(caller_at(race.site, AddressSpace(client.snapshot(), client.pid(), modules))),
      record.mpi.rank, demangle(text_of(race.work)));
  std::ranges::replace_if(line, [](unsigned char letter) { return std::iscntrl(letter) != 0; }, '?');
  return line + '\n';
}

}  // namespace inquest::recorder
