#include "collector/agent/death/alternate_stack.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <threads.h>
#include <ucontext.h>

#include "collector/agent/process/symbols.h"

namespace inquest::agent {
namespace {

constexpr std::size_t kGuardBytes = 64 << 10;

constinit thread_local stack_t own_stack{};

// Under `ulimit -v` or `-d` even untouched memory counts, and the job may need all that it was given.
std::size_t stack_bytes() {
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    if (rlimit limit{}; getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) return 512 << 10;
  }
  return 8 << 20;
}

void release(void* /*value*/) {
  const stack_t current = current_alternate_stack();
  const stack_t none{.ss_flags = SS_DISABLE};
  // Disabling fails if the thread is ending inside a handler; the stack is then left mapped.
  if (current.ss_sp == own_stack.ss_sp && sigaltstack(&none, nullptr) != 0) return;
  munmap(static_cast<char*>(own_stack.ss_sp) - kGuardBytes, own_stack.ss_size + kGuardBytes);
  own_stack = {};
}

// Not on the heap: freeing it would give each new thread an arena, which takes 64 MiB of address space.
struct ThreadStart {
  std::atomic<void*> function;  // null while the slot is free
  void* argument;
};
constinit std::array<ThreadStart, 1024> thread_starts{};

// It ends in a tail call, so the thread's traces show no frame of the agent.
template <typename Result>
Result run_thread(void* data) {
  auto& start = *static_cast<ThreadStart*>(data);
  void* argument = start.argument;
  void* function = start.function.exchange(nullptr);
  give_alternate_stack();
  return call<Result>(function, argument);
}

template <typename Result, typename Create>
int create_thread(Result (*function)(void*), void* argument, Create create) {
  for (ThreadStart& start : thread_starts) {
    if (void* none = nullptr;
        !start.function.compare_exchange_strong(none, reinterpret_cast<void*>(function)))
      continue;
    start.argument = argument;
    const int error = create(run_thread<Result>, &start);
    if (error != 0) start.function = nullptr;
    return error;
  }
  return create(function, argument);
}

// Kept at the top of the agent's stack while a call runs there.
struct Detour {
  ucontext_t there;
  ucontext_t back;
  void (*function)(void*);
  void* argument;
};

Detour& detour() {
  return reinterpret_cast<Detour*>(static_cast<char*>(own_stack.ss_sp) + own_stack.ss_size)[-1];
}

void run_detour() {
  // A further signal must nest here. Returning from the first one restores the application's stack.
  sigaltstack(&own_stack, nullptr);
  detour().function(detour().argument);
}

}  // namespace

void give_alternate_stack() {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  static pthread_key_t key;
  static bool have_key;
  const KeptErrno kept;
  pthread_once(&once, [] { have_key = pthread_key_create(&key, release) == 0; });
  if (!have_key || own_stack.ss_sp) return;

  const std::size_t bytes = stack_bytes();
  void* memory = mmap(nullptr, bytes + kGuardBytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (memory == MAP_FAILED) return;
  mprotect(memory, kGuardBytes, PROT_NONE);
  madvise(memory, bytes + kGuardBytes, MADV_NOHUGEPAGE);
  own_stack = {.ss_sp = static_cast<char*>(memory) + kGuardBytes, .ss_size = bytes};
  pthread_setspecific(key, memory);
  if ((current_alternate_stack().ss_flags & SS_DISABLE) != 0) sigaltstack(&own_stack, nullptr);
}

stack_t current_alternate_stack() {
  stack_t stack{};
  sigaltstack(nullptr, &stack);
  return stack;
}

bool lies_on(const stack_t& stack, Word address) {
  return address - reinterpret_cast<Word>(stack.ss_sp) < stack.ss_size;
}

void run_with_room(void (*function)(void*), void* argument) {
  const auto here = reinterpret_cast<Word>(__builtin_frame_address(0));
  if (!own_stack.ss_sp || lies_on(own_stack, here) || !lies_on(current_alternate_stack(), here)) {
    function(argument);
    return;
  }
  Detour& way = detour();
  way.function = function;
  way.argument = argument;
  getcontext(&way.there);
  way.there.uc_stack = {.ss_sp = own_stack.ss_sp, .ss_size = own_stack.ss_size - sizeof way};
  way.there.uc_link = &way.back;
  makecontext(&way.there, run_detour, 0);
  swapcontext(&way.back, &way.there);
}

}  // namespace inquest::agent

using inquest::agent::Next;

INQUEST_EXPORT int pthread_create(pthread_t* thread, const pthread_attr_t* attributes,
                                  void* (*function)(void*), void* argument) noexcept {
  static constinit Next<int(pthread_t*, const pthread_attr_t*, void* (*)(void*), void*)> next(
      "pthread_create");
  return inquest::agent::create_thread(
      function, argument, [&](auto run, void* data) { return next.get()(thread, attributes, run, data); });
}

// The C library does not route this one through pthread_create.
INQUEST_EXPORT int thrd_create(thrd_t* thread, thrd_start_t function, void* argument) {
  static constinit Next<int(thrd_t*, thrd_start_t, void*)> next("thrd_create");
  return inquest::agent::create_thread(function, argument,
                                       [&](auto run, void* data) { return next.get()(thread, run, data); });
}
