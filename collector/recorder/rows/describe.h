#pragma once

#include <map>

#include "collector/recorder/client.h"
#include "collector/recorder/stacks/stack_table.h"
#include "collector/store/shared_rows.h"

// Turns a flight record into rows. It records and does not judge.
namespace inquest::recorder {

// The only node of a node's file.
inline constexpr store::Integer kNodeId = 1;

// What the parts of one process's description share.
struct Description {
  const Client& client;
  store::Integer process;
  const AddressSpace& space;
  StackTable& stacks;
  std::map<int, Unwound> threads = {};
  store::Program program = {};
  store::Record rows = {};
};

// All but the driver's answers, which come later.
store::Record describe(const Client& client, store::Integer process, Modules& modules, StackTable& stacks,
                       store::SharedRows& shared);

void describe_mpi(Description& description);
void describe_cuda(Description& description);
void describe_checks(Description& description);

// The line that a process prints about its newest race.
std::string warning_of_race(Client& client, Modules& modules);

// The few addresses that the driver should be asked about, and then its answers.
std::vector<Word> addresses_of_interest(const store::Record& rows);
std::vector<store::Pointer> driver_answers(const Client& client, store::Integer process);

// Addresses are stored with their bits unchanged.
inline store::Integer stored(Word word) {
  return static_cast<store::Integer>(word);
}

}  // namespace inquest::recorder
