#include "collector/agent/cuda/hooks.h"

#include <tuple>
#include <utility>

#include "collector/agent/cuda/driver.h"
#include "collector/agent/cuda/ledger.h"
#include "collector/agent/death/watcher.h"
#include "collector/agent/process/process.h"
#include "collector/agent/process/symbols.h"

// No hooked function has more than 11 arguments, and each is an integer or a pointer. Passing on words that
// the caller never set does no harm.
#define INQUEST_CUDA_PARAMETERS \
  Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, Word j, Word k
#define INQUEST_CUDA_ARGUMENTS {a, b, c, d, e, f, g, h, i, j, k}

namespace inquest::agent {
namespace {

using Arguments = std::array<Word, 11>;

enum class Action {
  find,
  start,
  device,
  pitched,
  pooled,
  managed,
  pinned,
  pin,
  map,
  free,
  unmap,
  launch,
  launch_ex,
  watch
};

struct Hook {
  std::string_view name;
  Action action;
  int since = 0;  // the first CUDA version in which it takes 64-bit sizes
};

// The watched ones are where an earlier kernel's fault comes to light.
constexpr std::array kHooks = std::to_array<Hook>({
    {"cuGetProcAddress", Action::find},
    {"cuInit", Action::start},
    {"cuMemAlloc", Action::device, 3020},
    {"cuMemAllocPitch", Action::pitched, 3020},
    {"cuMemAllocAsync", Action::pooled},
    {"cuMemAllocFromPoolAsync", Action::pooled},
    {"cuMemAllocManaged", Action::managed},
    {"cuMemAllocHost", Action::pinned, 3020},
    {"cuMemHostAlloc", Action::pinned},
    {"cuMemHostRegister", Action::pin},
    {"cuMemMap", Action::map},
    {"cuMemFree", Action::free, 3020},
    {"cuMemFreeAsync", Action::free},
    {"cuMemFreeHost", Action::free},
    {"cuMemHostUnregister", Action::free},
    {"cuMemUnmap", Action::unmap},
    {"cuLaunchKernel", Action::launch},
    {"cuLaunchCooperativeKernel", Action::launch},
    {"cuLaunchKernelEx", Action::launch_ex},
    {"cuMemCreate", Action::watch},
    {"cuModuleLoadData", Action::watch},
    {"cuModuleLoadDataEx", Action::watch},
    {"cuLibraryLoadData", Action::watch},
    {"cuGraphLaunch", Action::watch},
    {"cuDevicePrimaryCtxRetain", Action::watch},
    {"cuCtxSynchronize", Action::watch},
    {"cuStreamSynchronize", Action::watch},
    {"cuStreamQuery", Action::watch},
    {"cuEventCreate", Action::watch},
    {"cuEventRecord", Action::watch},
    {"cuEventSynchronize", Action::watch},
    {"cuEventQuery", Action::watch},
    {"cuMemcpy", Action::watch},
    {"cuMemcpyAsync", Action::watch},
    {"cuMemcpyDtoH", Action::watch},
    {"cuMemcpyDtoHAsync", Action::watch},
    {"cuMemcpyHtoD", Action::watch},
    {"cuMemcpyHtoDAsync", Action::watch},
    {"cuMemcpyDtoD", Action::watch},
    {"cuMemcpyDtoDAsync", Action::watch},
});

// A symbol may have a suffix, as in cuMemcpy_ptds.
constexpr std::size_t hook_named(std::string_view symbol) {
  const std::string_view name(symbol.begin(), std::ranges::find(symbol, '_'));
  return std::ranges::find(kHooks, name, &Hook::name) - kHooks.begin();
}

void* wrap(std::size_t hook, void* real);

void hook_found_function(const Arguments& arguments) {
  const std::size_t hook = hook_named(reinterpret_cast<const char*>(arguments[0]));
  auto* function = reinterpret_cast<void**>(arguments[1]);
  if (hook < kHooks.size() && *function && static_cast<int>(arguments[2]) >= kHooks[hook].since) {
    *function = wrap(hook, *function);
  }
}

// A pool or a mapping may be on any device, or on the host.
void note_placed_by_driver(const Hook& hook, Word address, Word bytes) {
  flight::PointerQuery query{.address = address};
  ask_driver(query);
  const bool known = query.memory > flight::Memory::host;
  note_allocation(hook.name, address, bytes, known ? query.memory : flight::Memory::device,
                  known ? query.device : current_device());
}

void note_success(const Hook& hook, const Arguments& arguments) {
  const auto result = [&](int index) { return *reinterpret_cast<const Word*>(arguments[index]); };
  using flight::Memory;
  switch (hook.action) {
    case Action::device:
      return note_allocation(hook.name, result(0), arguments[1], Memory::device, current_device());
    case Action::pitched:
      return note_allocation(hook.name, result(0), result(1) * arguments[3], Memory::device,
                             current_device());
    case Action::managed:
      return note_allocation(hook.name, result(0), arguments[1], Memory::managed, current_device());
    case Action::pinned:
      return note_allocation(hook.name, result(0), arguments[1], Memory::pinned, -1);
    case Action::pin:
      return note_allocation(hook.name, arguments[0], arguments[1], Memory::pinned, -1);
    case Action::pooled:
      return note_placed_by_driver(hook, result(0), arguments[1]);
    case Action::map:
      return note_placed_by_driver(hook, arguments[0], arguments[1]);
    case Action::launch:
    case Action::launch_ex:
      return note_launch(arguments[hook.action == Action::launch ? 0 : 1]);
    default:
      return;
  }
}

[[gnu::noinline]] int run(const Hook& hook, void* real, const Arguments& arguments) {
  if (hook.action == Action::start && activate()) {
    find_driver(real);
    start_watcher();
    record->cuda.started = 1;
  }
  const bool frees = hook.action == Action::free || hook.action == Action::unmap;
  if (frees && record) note_free(arguments[0], hook.action == Action::unmap ? arguments[1] : 0);

  const int code = std::apply([&](auto... words) { return call(real, words...); }, arguments);

  if (hook.action == Action::find) {
    if (code == 0) hook_found_function(arguments);
  } else if (record && code == 0) {
    ++record->cuda.progress;
    note_success(hook, arguments);
  } else if (record && code != kCudaNotReady) {
    if (frees) undo_free(arguments[0]);
    const bool allocates =
        (hook.action >= Action::device && hook.action <= Action::pinned) || hook.name == "cuMemCreate";
    note_error(hook.name, code, allocates && hook.action != Action::pitched ? arguments[1] : 0);
  }
  return code;
}

// One name has several functions: for each version, and for the per-thread default stream.
constexpr std::size_t kVariants = 4;
std::array<std::atomic<void*>, kHooks.size() * kVariants> reals;

template <std::size_t Slot>
int wrapper(INQUEST_CUDA_PARAMETERS) {
  return run(kHooks[Slot / kVariants], reals[Slot].load(std::memory_order_relaxed), INQUEST_CUDA_ARGUMENTS);
}

constexpr auto kWrappers = []<std::size_t... Slots>(std::index_sequence<Slots...>) {
  return std::array{&wrapper<Slots>...};
}(std::make_index_sequence<reals.size()>());

void* wrap(std::size_t hook, void* real) {
  if (inside_agent(real)) return real;
  for (std::size_t slot = hook * kVariants; slot < (hook + 1) * kVariants; ++slot) {
    if (void* held = nullptr; reals[slot].compare_exchange_strong(held, real) || held == real) {
      return reinterpret_cast<void*>(kWrappers[slot]);
    }
  }
  return real;
}

// For a program that is linked with the driver.
int run_linked(std::size_t hook, const char* symbol, std::atomic<void*>& real, const void* caller,
               const Arguments& arguments) {
  if (!real) real = next_symbol(symbol);
  if (!real) real = symbol_near(caller, symbol);
  if (!real) real = symbol_anywhere(symbol);
  return real ? run(kHooks[hook], real, arguments) : kCudaNotInitialized;
}

}  // namespace

bool hooks_lookup_of(std::string_view symbol) {
  const std::size_t hook = symbol.starts_with("cu") ? hook_named(symbol) : kHooks.size();
  return hook < kHooks.size() &&
         (kHooks[hook].action <= Action::start || kHooks[hook].action >= Action::launch);
}

void* hook_lookup(std::string_view symbol, void* real) {
  return wrap(hook_named(symbol), real);
}

#define INQUEST_LINKED(name, suffix)                                                                   \
  INQUEST_EXPORT int name##suffix(INQUEST_CUDA_PARAMETERS) {                                           \
    static std::atomic<void*> real;                                                                    \
    constexpr std::size_t hook = hook_named(#name);                                                    \
    return run_linked(hook, #name #suffix, real, __builtin_return_address(0), INQUEST_CUDA_ARGUMENTS); \
  }

// clang-format off
INQUEST_LINKED(cuGetProcAddress, )        INQUEST_LINKED(cuGetProcAddress, _v2)
INQUEST_LINKED(cuInit, )                  INQUEST_LINKED(cuMemAllocManaged, )
INQUEST_LINKED(cuMemAlloc, _v2)           INQUEST_LINKED(cuMemAllocPitch, _v2)
INQUEST_LINKED(cuMemAllocAsync, )         INQUEST_LINKED(cuMemAllocAsync, _ptsz)
INQUEST_LINKED(cuMemAllocFromPoolAsync, ) INQUEST_LINKED(cuMemAllocFromPoolAsync, _ptsz)
INQUEST_LINKED(cuMemAllocHost, _v2)       INQUEST_LINKED(cuMemHostAlloc, )
INQUEST_LINKED(cuMemHostRegister, _v2)    INQUEST_LINKED(cuMemHostUnregister, )
INQUEST_LINKED(cuMemMap, )                INQUEST_LINKED(cuMemUnmap, )
INQUEST_LINKED(cuMemFree, _v2)            INQUEST_LINKED(cuMemFreeHost, )
INQUEST_LINKED(cuMemFreeAsync, )          INQUEST_LINKED(cuMemFreeAsync, _ptsz)
INQUEST_LINKED(cuLaunchKernel, )          INQUEST_LINKED(cuLaunchKernel, _ptsz)
INQUEST_LINKED(cuCtxSynchronize, )        INQUEST_LINKED(cuStreamSynchronize, )
INQUEST_LINKED(cuMemcpy, )                INQUEST_LINKED(cuMemcpyAsync, )
INQUEST_LINKED(cuModuleLoadData, )        INQUEST_LINKED(cuModuleLoadDataEx, )
// clang-format on

}  // namespace inquest::agent
