#include "collector/agent/death/handler.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <csetjmp>

#include "collector/agent/death/alternate_stack.h"
#include "collector/agent/death/dispositions.h"
#include "collector/agent/death/report.h"
#include "collector/agent/process/process.h"
#include "collector/agent/process/symbols.h"

namespace inquest::agent {
namespace {

using flight::Death;
using flight::kStackPointer;

constinit thread_local Death saved{};
constinit thread_local bool handling = false;
constinit thread_local sigjmp_buf* way_out = nullptr;
HandledFault handled_fault;
Word abort_address = 0;

struct Delivery {
  int signal;
  siginfo_t* info;
  ucontext_t* context;
  struct sigaction action;
  bool watched = false;  // for getting stuck in the application's handler
};

bool is_fault(int signal) {
  return signal != SIGTERM && signal != SIGXCPU;
}

void save(const Delivery& delivery) {
  const flight::Registers registers = flight::registers_of(*delivery.context);
  if (signal_in_hand(registers[kStackPointer]) && (is_fault(saved.signal) || !is_fault(delivery.signal)))
    return;
  handling = true;
  // A handler that raises its signal again and returns gets it back at the same place, without its address.
  if (delivery.info->si_code <= 0 && saved.signal == delivery.signal && saved.registers == registers) return;
  const bool by_kernel = delivery.info->si_code > 0;
  saved = {.cause = Death::Cause::signal,
           .tid = thread_id(),
           .signal = delivery.signal,
           .code = delivery.info->si_code,
           .access = by_kernel ? flight::access_of(*delivery.context) : flight::Access::unknown,
           .address = by_kernel ? reinterpret_cast<Word>(delivery.info->si_addr) : 0,
           .time = wall_time(),
           .registers = registers};
}

void restore_default(int signal) {
  const struct sigaction action{};
  real_sigaction(signal, &action, nullptr);
}

// The signal comes again when the handler returns, so a core file shows the fault itself.
void take_default_action(void* data) {
  const Delivery& delivery = *static_cast<Delivery*>(data);
  sigset_t all;
  sigfillset(&all);
  // A signal that arrives during the report must not overtake this one.
  pthread_sigmask(SIG_SETMASK, &all, nullptr);
  if (is_owner()) report_death(saved);
  restore_default(delivery.signal);
  delivery.context->uc_sigmask = all;
  sigdelset(&delivery.context->uc_sigmask, delivery.signal);
  syscall(SYS_tgkill, getpid(), thread_id(), delivery.signal);
}

void call_application(void* data) {
  const Delivery& delivery = *static_cast<Delivery*>(data);
  if (delivery.watched) {
    handled_fault = {saved, current_alternate_stack()};
    record->in_handler_since = saved.time;
  }
  delivery.action.sa_sigaction(delivery.signal, delivery.info, delivery.context);
}

// When a handler returns to abort(), that resets the signal and raises it again without passing a wrapper.
bool raised_by_abort(const Delivery& delivery) {
  constexpr Word kAbortBytes = 384;
  constexpr int kRaiseWords = 48;
  if (delivery.signal != SIGABRT || delivery.info->si_code != SI_TKILL || delivery.info->si_pid != getpid())
    return false;
  const auto returns_to_abort = [](Word word) {
    return flight::code_address(word) - abort_address - 1 < kAbortBytes;
  };
  const flight::Registers registers = flight::registers_of(*delivery.context);
  const auto* stack = reinterpret_cast<const Word*>(registers[kStackPointer]);
  return returns_to_abort(registers[flight::kLinkRegister]) ||
         std::any_of(stack, stack + kRaiseWords, returns_to_abort);
}

}  // namespace

void on_signal(int signal, siginfo_t* info, void* context) {
  if (way_out && is_fault(signal)) siglongjmp(*way_out, 1);
  const int interrupted_errno = errno;
  Delivery delivery{signal, info, static_cast<ucontext_t*>(context), consume_disposition(signal)};
  const bool owner = is_owner();
  const bool nested = signal_in_hand(flight::registers_of(*delivery.context)[kStackPointer]) != nullptr;
  if (owner) save(delivery);
  if (delivery.action.sa_handler == SIG_DFL) return run_with_room(take_default_action, &delivery);

  delivery.watched = owner && record && is_fault(signal);
  errno = interrupted_errno;
  if ((delivery.action.sa_flags & SA_ONSTACK) != 0) {
    call_application(&delivery);
  } else {
    run_with_room(call_application, &delivery);
  }
  if (!owner) return;
  if (raised_by_abort(delivery)) run_with_room([](void*) { report_death(saved); }, nullptr);
  handling = nested;
  if (delivery.watched && record && !nested) record->in_handler_since = 0;
}

void locate_abort() {
  abort_address = reinterpret_cast<Word>(next_symbol("abort"));
}

const Death* signal_in_hand(Word stack_pointer) {
  return handling && lies_on(current_alternate_stack(), stack_pointer) ? &saved : nullptr;
}

const HandledFault& last_handled_fault() {
  return handled_fault;
}

bool attempt(void (*function)()) {
  sigset_t faults;
  sigemptyset(&faults);
  for (const int signal : kFaultSignals) sigaddset(&faults, signal);
  sigjmp_buf here;
  if (sigsetjmp(here, 1) != 0) {
    way_out = nullptr;
    return false;
  }
  way_out = &here;
  sigset_t before;
  pthread_sigmask(SIG_UNBLOCK, &faults, &before);
  function();
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  way_out = nullptr;
  return true;
}

void die_of(int signal) {
  restore_default(signal);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  syscall(SYS_tgkill, getpid(), thread_id(), signal);
}

}  // namespace inquest::agent
