#include "collector/agent/mpi/provider.h"

#include <dlfcn.h>
#include <link.h>

#include "collector/agent/process/symbols.h"

namespace inquest::agent {
namespace {

// The first serves no caller, or all of them. The last serves those for which there is no room.
constinit std::array<Provider, 64> providers{};
std::atomic<std::size_t> provider_count = 1;

void take_module_range(Provider& provider, Word caller) {
  provider.begin = caller;
  dl_iterate_phdr(
      [](dl_phdr_info* module, std::size_t, void* data) {
        auto& found = *static_cast<Provider*>(data);
        for (const auto& segment : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
          const Word begin = module->dlpi_addr + segment.p_vaddr;
          if (segment.p_type != PT_LOAD || found.begin - begin >= segment.p_memsz) continue;
          found.begin = begin;
          found.size = segment.p_memsz;
          return 1;
        }
        return 0;
      },
      &provider);
}

// Its functions are remembered, so it must not be unloaded.
void keep_loaded(const void* function) {
  Dl_info module{};
  if (dladdr(function, &module) != 0 && !dlopen(module.dli_fname, RTLD_LAZY | RTLD_NOLOAD)) dlerror();
}

}  // namespace

constinit std::atomic<Provider*> last_provider = providers.data();

void* Provider::find(const char* name) const {
  const auto* caller = reinterpret_cast<const void*>(begin);
  void* function = stub && caller ? symbol_near(caller, name) : nullptr;
  return function ? function : symbol_for(caller, name);
}

void* Provider::find_call(flight::Kind kind, Binding binding) {
  constexpr std::array suffixes = {"", "_c", "_", "_f08_", "_f08ts_"};
  const flight::Shape& shape = flight::shape_of(kind);
  const auto index = static_cast<std::size_t>(binding);
  Line<64> name;
  name << (binding <= Binding::large ? shape.name : shape.fortran_name) << suffixes[index];
  void* function = find(name.c_str());
  if (function && this != providers.data()) keep_loaded(function);
  return functions[index][static_cast<std::size_t>(kind)] = function;
}

void note_linked_mpi() {
  if (!next_symbol("MPI_Init")) return;
  Provider& linked = providers.front();
  // A preloaded profiling tool has MPI_Init too, and does not say which MPI will come.
  linked.library = next_symbol("PMPI_Init");
  if (linked.library) linked.size = ~Word{0};
}

Provider& find_provider(Word caller) {
  for (Provider& known : std::span(providers).first(std::min(provider_count.load(), providers.size()))) {
    if (caller - known.begin < known.size && (known.stub || known.library)) return *(last_provider = &known);
  }
  const std::size_t index = provider_count++;
  Provider& provider = providers[std::min(index, providers.size() - 1)];
  if (index >= providers.size()) return provider;

  take_module_range(provider, caller);
  const auto* address = reinterpret_cast<const void*>(caller);
  provider.stub = (symbol_near(address, "MPI_Init") || symbol_near(address, "mpi_init_")) &&
                  !symbol_near(address, "PMPI_Init");
  if (!provider.stub) provider.library = provider.find("PMPI_Init");
  return provider;
}

}  // namespace inquest::agent
