#include "collector/agent/process/symbols.h"

#include <dlfcn.h>
#include <link.h>

#include <climits>

#include "collector/agent/flight/machine.h"

// The linker's names for the two ends of this library.
extern "C" [[gnu::visibility("hidden")]] const char __ehdr_start[];
extern "C" [[gnu::visibility("hidden")]] const char _end[];

namespace inquest::agent {
namespace {

Dlsym libc_dlsym() {
  static std::atomic<Dlsym> found;
  if (!found) found = reinterpret_cast<Dlsym>(dlvsym(RTLD_NEXT, "dlsym", flight::kFirstGlibc));
  return found;
}

// Through another library's dlsym, RTLD_NEXT could skip that library. A failure must not be left for the
// application's next dlerror.
void* lookup(void* handle, const char* name) {
  void* symbol = libc_dlsym()(handle, name);
  if (!symbol) dlerror();
  return inside_agent(symbol) ? nullptr : symbol;
}

void* lookup_in(const char* module, const char* name) {
  void* handle = dlopen(module, RTLD_LAZY | RTLD_NOLOAD);
  if (!handle) {
    dlerror();
    return nullptr;
  }
  void* symbol = lookup(handle, name);
  dlclose(handle);
  return symbol;
}

}  // namespace

Dlsym next_dlsym() {
  static std::atomic<Dlsym> found;
  if (const Dlsym known = found.load(std::memory_order_relaxed)) return known;
  // Asking the C library's dlsym for the next one keeps another library that hooks it in the chain.
  const auto next = reinterpret_cast<Dlsym>(libc_dlsym()(RTLD_NEXT, "dlsym"));
  return found = next ? next : libc_dlsym();
}

void* next_symbol(const char* name) {
  const KeptErrno kept;
  return lookup(RTLD_NEXT, name);
}

void* symbol_near(const void* address, const char* name) {
  const KeptErrno kept;
  Dl_info info{};
  link_map* module = nullptr;
  if (dladdr1(address, &info, reinterpret_cast<void**>(&module), RTLD_DL_LINKMAP) == 0) return nullptr;
  return *module->l_name == '\0' ? next_symbol(name) : lookup_in(module->l_name, name);
}

void* symbol_anywhere(const char* name) {
  const KeptErrno kept;
  // dlopen must not be called inside dl_iterate_phdr: they take two locks in opposite orders.
  struct Search {
    int skip;
    Line<PATH_MAX> module;
  };
  const auto take_name = [](dl_phdr_info* info, std::size_t, void* data) {
    auto& search = *static_cast<Search*>(data);
    if (search.skip-- > 0) return 0;
    search.module << info->dlpi_name;
    return 1;
  };
  for (int index = 1;; ++index) {
    Search search{.skip = index};
    if (dl_iterate_phdr(take_name, &search) == 0) return nullptr;
    if (void* symbol = lookup_in(search.module.c_str(), name)) return symbol;
  }
}

void* symbol_for(const void* caller, const char* name) {
  void* symbol = next_symbol(name);
  if (!symbol) symbol = symbol_near(caller, name);
  return symbol ? symbol : symbol_anywhere(name);
}

void* global_symbol(const char* name) {
  void* symbol = next_dlsym()(RTLD_DEFAULT, name);
  if (!symbol) dlerror();
  return symbol;
}

bool inside_agent(const void* address) {
  return address >= __ehdr_start && address < _end;
}

}  // namespace inquest::agent
