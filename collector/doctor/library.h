#pragma once

#include <dlfcn.h>
#include <link.h>

#include <filesystem>
#include <stdexcept>
#include <string>

#include "collector/agent/process/symbols.h"

// MPI and the driver are opened into the global scope and looked up there, so that each call takes the way of
// a linked program's: through the agent and whatever else is preloaded.
namespace inquest::probe {

inline void* open_globally(const char* name) {
  return dlopen(name, RTLD_LAZY | RTLD_GLOBAL);
}

inline void* find_symbol(const char* name) {
  return dlsym(RTLD_DEFAULT, name);
}

inline void* need_symbol(const char* name) {
  if (void* symbol = find_symbol(name)) return symbol;
  throw std::runtime_error(std::string("undefined symbol: ") + name);
}

template <typename... Arguments>
[[gnu::always_inline]] inline int call_named(const char* name, Arguments... arguments) {
  return agent::call(need_symbol(name), arguments...);
}

// With links resolved, since the file's own name holds its version.
inline std::string path_of(void* library) {
  const link_map* module = nullptr;
  dlinfo(library, RTLD_DI_LINKMAP, static_cast<void*>(&module));
  return std::filesystem::weakly_canonical(module->l_name);
}

}  // namespace inquest::probe
