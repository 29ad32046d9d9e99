#pragma once

#include <atomic>
#include <cstdint>

// All that differs between processors. Each header defines the same names, and its functions are signal-safe:
//
//   Registers, kStackPointer…   a thread's registers, at their DWARF numbers where those are small
//   kLinkRegister               the one that a call leaves its return address in; kReturnColumn is its number
//   kRedZone                    how much a function may use below the stack pointer
//   kTrapSignal                 what __builtin_trap raises
//   kSignalReturn               the code that a signal handler returns to
//   kContextOffset              where the ucontext_t then is, from the stack pointer
//   kFirstGlibc                 the oldest symbol version
//   code_address                a return address without its authentication code
//   valgrind_request            the instructions that valgrind takes as a request, and a processor ignores
namespace inquest::flight {

enum class Processor { x86_64, aarch64, ppc64le };
enum class Access : std::int32_t { unknown, read, write, execute };

// Two processes share them, so none may need a lock.
static_assert(std::atomic<std::uint64_t>::is_always_lock_free);

}  // namespace inquest::flight

#if defined(__x86_64__)
#include "collector/agent/flight/machines/x86_64.h"
#elif defined(__aarch64__) && defined(__AARCH64EL__)
#include "collector/agent/flight/machines/aarch64.h"
#elif defined(__powerpc64__) && defined(__LITTLE_ENDIAN__)
#include "collector/agent/flight/machines/ppc64le.h"
#else
#error "The collector has not been ported to this processor"
#endif
