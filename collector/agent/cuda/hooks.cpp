#include "collector/agent/cuda/hooks.h"

#include <tuple>
#include <utility>

#include "collector/agent/check/check.h"
#include "collector/agent/check/gpu_work.h"
#include "collector/agent/cuda/core_dump.h"
#include "collector/agent/cuda/driver.h"
#include "collector/agent/cuda/ledger.h"
#include "collector/agent/death/watcher.h"
#include "collector/agent/process/process.h"
#include "collector/agent/process/symbols.h"

// Each argument of a hooked function is an integer or a pointer. Passing on words that the caller never set
// does no harm, but only up to 8: on POWER a function that declares more may write to room in its caller's
// frame, which a caller with fewer has not left. NOLINTBEGIN(bugprone-macro-parentheses): T is a type or
// nothing
#define INQUEST_CUDA_8(T) T a, T b, T c, T d, T e, T f, T g, T h
#define INQUEST_CUDA_11(T) INQUEST_CUDA_8(T), T i, T j, T k
// NOLINTEND(bugprone-macro-parentheses)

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
  launch_graph,
  copy,
  copy_on_device,
  wait,
  wait_for_stream,
  wait_for_all,
  end_stream,
  end_context,
  watch
};

struct Hook {
  std::string_view name;
  Action action;
  int since = 0;  // the first CUDA version in which it takes 64-bit sizes
};

// The waits, the copies and the watched ones are where an earlier kernel's fault comes to light.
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
    {"cuGraphLaunch", Action::launch_graph},
    {"cuDevicePrimaryCtxRetain", Action::watch},
    {"cuCtxSynchronize", Action::wait_for_all},
    {"cuStreamSynchronize", Action::wait_for_stream},
    {"cuStreamQuery", Action::wait_for_stream},
    {"cuStreamDestroy", Action::end_stream},
    {"cuCtxDestroy", Action::end_context},
    {"cuGreenCtxDestroy", Action::end_context},
    {"cuDevicePrimaryCtxRelease", Action::end_context},
    {"cuDevicePrimaryCtxReset", Action::end_context},
    {"cuEventCreate", Action::watch},
    {"cuEventRecord", Action::watch},
    {"cuEventSynchronize", Action::wait},
    {"cuEventQuery", Action::wait},
    {"cuMemcpy", Action::wait},
    {"cuMemcpyAsync", Action::copy},
    {"cuMemcpyDtoH", Action::wait},
    {"cuMemcpyDtoHAsync", Action::copy},
    {"cuMemcpyHtoD", Action::wait},
    {"cuMemcpyHtoDAsync", Action::copy},
    {"cuMemcpyDtoD", Action::copy_on_device},
    {"cuMemcpyDtoDAsync", Action::copy},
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

void note_block(const Hook& hook, Word address, Word bytes, flight::Memory memory, int device) {
  note_allocation(hook.name, address, bytes, memory, device);
  // Registering pins part of the program's own memory, and says nothing of its size or its life.
  if (!checking || hook.action == Action::pin) return;
  using enum Block::Source;
  Block block{{address, address + bytes},
              hook.action == Action::pooled ? pool
              : hook.action == Action::map  ? piece
                                            : driver};
  block.memory = memory;
  add_block(block);
}

// A pool or a mapping may be on any device, or on the host.
void note_placed_by_driver(const Hook& hook, Word address, Word bytes) {
  const flight::PointerQuery query = ask_driver(address);
  const bool known = query.memory > flight::Memory::host;
  note_block(hook, address, bytes, known ? query.memory : flight::Memory::device,
             known ? query.device : current_device());
}

void note_success(const Hook& hook, const Arguments& arguments) {
  const auto result = [&](int index) { return *reinterpret_cast<const Word*>(arguments[index]); };
  using flight::Memory;
  switch (hook.action) {
    case Action::device:
      return note_block(hook, result(0), arguments[1], Memory::device, current_device());
    case Action::pitched:
      return note_block(hook, result(0), result(1) * arguments[3], Memory::device, current_device());
    case Action::managed:
      return note_block(hook, result(0), arguments[1], Memory::managed, current_device());
    case Action::pinned:
      return note_block(hook, result(0), arguments[1], Memory::pinned, -1);
    case Action::pin:
      return note_block(hook, arguments[0], arguments[1], Memory::pinned, -1);
    case Action::pooled:
      return note_placed_by_driver(hook, result(0), arguments[1]);
    case Action::map:
      return note_placed_by_driver(hook, arguments[0], arguments[1]);
    case Action::launch:
    case Action::launch_ex:
      note_launch(arguments[hook.action == Action::launch ? 0 : 1]);
      [[fallthrough]];
    case Action::launch_graph:
      return note_launch_for_core_dump();
    default:
      return;
  }
}

void follow_work(Action action, const Arguments& arguments) {
  const auto parameters = [&](int index) { return reinterpret_cast<const void* const*>(arguments[index]); };
  switch (action) {
    case Action::launch:
      return note_kernel(arguments[0], arguments[8], parameters(9));
    case Action::launch_ex:
      return note_kernel(arguments[1],
                         *reinterpret_cast<const Word*>(arguments[0] + kCudaStreamInLaunchConfig),
                         parameters(2));
    case Action::launch_graph:
      return note_graph(arguments[1]);
    case Action::copy:
    case Action::copy_on_device:
      return note_copy({arguments[0], arguments[0] + arguments[2]},
                       action == Action::copy ? arguments[3] : 0);
    case Action::wait_for_stream:
      forget_work_of(arguments[0]);
      return note_wait();
    case Action::wait:
      return note_wait();
    case Action::wait_for_all:
      return forget_all_work();
    default:
      return;
  }
}

void before(const Hook& hook, const Arguments& arguments) {
  if (hook.action == Action::free || hook.action == Action::unmap) {
    const Word bytes = hook.action == Action::unmap ? arguments[1] : 0;
    if (checking && hook.name != "cuMemHostUnregister") check_gpu_free(arguments[0], bytes);
    note_free(arguments[0], bytes);
  }
  if (checking && hook.action == Action::end_stream) forget_work_of(arguments[0]);
  if (checking && hook.action == Action::end_context) forget_all_work();
  if (hook.action == Action::end_context) await_core_dump();
}

void note_failure(const Hook& hook, const Arguments& arguments, int code) {
  if (hook.action == Action::free || hook.action == Action::unmap) {
    undo_free(arguments[0]);
    if (checking) forget_block(arguments[0]);
  }
  const bool allocates =
      (hook.action >= Action::device && hook.action <= Action::pinned) || hook.name == "cuMemCreate";
  note_error(hook.name, code, allocates && hook.action != Action::pitched ? arguments[1] : 0);
}

[[gnu::noinline]] int run(const Hook& hook, void* real, const Arguments& arguments) {
  if (hook.action == Action::start && activate()) {
    find_driver(real);
    start_watcher();
    prepare_core_dump();
    record->cuda.started = 1;
  }
  if (record) before(hook, arguments);

  const int code = std::apply([&](auto... words) { return call(real, words...); }, arguments);

  if (hook.action == Action::find) {
    if (code == 0) hook_found_function(arguments);
  } else if (record && code == 0) {
    ++record->cuda.progress;
    note_success(hook, arguments);
    if (checking) follow_work(hook.action, arguments);
  } else if (record && code != kCudaNotReady && hook.action != Action::end_stream &&
             hook.action != Action::end_context) {
    note_failure(hook, arguments, code);
  }
  return code;
}

// One name has several functions: for each version, and for the per-thread default stream.
constexpr std::size_t kVariants = 4;
std::array<std::atomic<void*>, kHooks.size() * kVariants> reals;

template <std::size_t Slot, typename... Words>
int wrapper(Words... words) {
  return run(kHooks[Slot / kVariants], reals[Slot].load(std::memory_order_relaxed), {words...});
}

template <std::size_t Slot>
void* wrapper_of() {
  constexpr Hook hook = kHooks[Slot / kVariants];
  constexpr std::size_t count = hook.action != Action::launch ? 8 : hook.name == "cuLaunchKernel" ? 11 : 10;
  return []<std::size_t... Each>(std::index_sequence<Each...>) {
    return reinterpret_cast<void*>(&wrapper<Slot, decltype(Word{Each})...>);
  }(std::make_index_sequence<count>());
}

constexpr auto kWrappers = []<std::size_t... Slots>(std::index_sequence<Slots...>) {
  return std::array{&wrapper_of<Slots>...};
}(std::make_index_sequence<reals.size()>());

void* wrap(std::size_t hook, void* real) {
  if (inside_agent(real)) return real;
  for (std::size_t slot = hook * kVariants; slot < (hook + 1) * kVariants; ++slot) {
    if (void* held = nullptr; reals[slot].compare_exchange_strong(held, real) || held == real) {
      return kWrappers[slot]();
    }
  }
  return real;
}

// For a program that is linked with the driver.
int run_linked(std::size_t hook, const char* symbol, std::atomic<void*>& real, const void* caller,
               const Arguments& arguments) {
  if (!real) real = symbol_for(caller, symbol);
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

#define INQUEST_LINKED_WITH(name, suffix, words)                                          \
  INQUEST_EXPORT int name##suffix(words(Word)) {                                          \
    static std::atomic<void*> real;                                                       \
    constexpr std::size_t hook = hook_named(#name);                                       \
    return run_linked(hook, #name #suffix, real, __builtin_return_address(0), {words()}); \
  }
#define INQUEST_LINKED(name, suffix) INQUEST_LINKED_WITH(name, suffix, INQUEST_CUDA_8)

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
INQUEST_LINKED_WITH(cuLaunchKernel, , INQUEST_CUDA_11)
INQUEST_LINKED_WITH(cuLaunchKernel, _ptsz, INQUEST_CUDA_11)
INQUEST_LINKED(cuCtxSynchronize, )        INQUEST_LINKED(cuStreamSynchronize, )
INQUEST_LINKED(cuMemcpy, )                INQUEST_LINKED(cuMemcpyAsync, )
INQUEST_LINKED(cuModuleLoadData, )        INQUEST_LINKED(cuModuleLoadDataEx, )
INQUEST_LINKED(cuStreamDestroy, _v2)      INQUEST_LINKED(cuCtxDestroy, _v2)
INQUEST_LINKED(cuEventSynchronize, )      INQUEST_LINKED(cuDevicePrimaryCtxReset, _v2)
INQUEST_LINKED(cuGraphLaunch, )           INQUEST_LINKED(cuDevicePrimaryCtxRelease, _v2)
// clang-format on

}  // namespace inquest::agent
