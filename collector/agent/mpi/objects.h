#pragma once

#include <optional>

#include "collector/agent/mpi/arguments.h"
#include "collector/agent/process/process.h"

// Datatypes and communicators are described when they are made, never when they are used: a question about a
// bad handle would raise MPI's error in the wrong call. Thread-safe, and not signal-safe.
namespace inquest::agent {

// Guards the record's tables of MPI objects.
class MpiLock : public BoundedLock {
 public:
  MpiLock() : BoundedLock(busy, kSecond / 2, abi.threaded) {}

 private:
  static inline std::atomic_flag busy;
};

// After MPI_Init.
void learn_predefined_objects();

void learn_datatype(Word handle);
void forget_datatype(Word handle);
std::optional<flight::Datatype> known_datatype(Word handle);

// After a call that made one.
void learn_communicator(Arguments arguments, const flight::Call& call);
void forget_communicator(Word handle);

// Counts a collective. Null if the communicator is not known. Hold an MpiLock.
inline const flight::Communicator* enter_collective(Word handle) {
  flight::Communicator* known = record->mpi.communicators.find(handle);
  if (known) ++known->collectives;
  return known;
}

}  // namespace inquest::agent
