#pragma once

#include <array>
#include <atomic>

#include "collector/agent/flight/mpi_calls.h"
#include "collector/agent/process/system.h"

// Finds the MPI function that a caller would have reached without the agent. None of it is signal-safe.
namespace inquest::agent {

// The names under which one call is exported: MPI_Send, MPI_Send_c, mpi_send_, mpi_send_f08_,
// mpi_send_f08ts_.
enum class Binding : std::uint8_t { c, large, fortran, f08, f08_descriptor };

// The MPI of the callers in one range of addresses. Two plug-ins of a process may each bring their own.
struct Provider {
  Word begin;
  Word size;
  bool stub;            // a serial stand-in for MPI, which is not recorded
  const void* library;  // tells one real MPI from another
  std::array<std::array<std::atomic<void*>, flight::kShapes.size()>, 5> functions;

  // Null if no library has it.
  [[nodiscard]] void* find(const char* name) const;
  void* find_call(flight::Kind kind, Binding binding);

  void* call(flight::Kind kind, Binding binding) {
    void* known = functions[static_cast<std::size_t>(binding)][static_cast<std::size_t>(kind)].load(
        std::memory_order_relaxed);
    return known ? known : find_call(kind, binding);
  }
};

// Call while the program loads. An MPI that it was linked with serves every caller.
void note_linked_mpi();

extern constinit std::atomic<Provider*> last_provider;
Provider& find_provider(Word caller);

inline Provider& provider_for(Word caller) {
  Provider& last = *last_provider.load(std::memory_order_acquire);
  return caller - last.begin < last.size ? last : find_provider(caller);
}

}  // namespace inquest::agent
