#pragma once

#include <atomic>

#include "collector/agent/process/system.h"

// Finds the functions that the agent's wrappers stand in front of. These take the loader's lock, so none is
// signal-safe unless it says so. Each returns null for a name that is not there.
namespace inquest::agent {

using Dlsym = void* (*)(void*, const char*);

// The dlsym behind the agent's own.
Dlsym next_dlsym();

// In the global scope, after the agent.
void* next_symbol(const char* name);

// In the module that holds `address`, or in what it depends on.
void* symbol_near(const void* address, const char* name);

// In any loaded module but the agent, also one that was opened with RTLD_LOCAL.
void* symbol_anywhere(const char* name);

// What `caller` would have reached without the agent: each of those three in turn.
void* symbol_for(const void* caller, const char* name);

// The first in the global scope, which may be the executable's or the agent's own.
void* global_symbol(const char* name);

// Signal-safe.
bool inside_agent(const void* address);

// A function of the C library. Calling it is signal-safe once get() has returned.
template <typename Function>
class Next {
 public:
  explicit constexpr Next(const char* name) : name_(name) {}

  Function* get() {
    if (!function_.load(std::memory_order_relaxed))
      function_ = reinterpret_cast<Function*>(next_symbol(name_));
    return function_.load(std::memory_order_relaxed);
  }

 private:
  const char* name_;
  std::atomic<Function*> function_{};
};

// Calls a C function whose arguments are all integers or pointers.
template <typename Result = int, typename... Arguments>
Result call(void* function, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
}

}  // namespace inquest::agent
