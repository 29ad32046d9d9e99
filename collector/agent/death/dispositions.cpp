#include "collector/agent/death/dispositions.h"

#include <unistd.h>

#include "collector/agent/death/handler.h"
#include "collector/agent/process/process.h"
#include "collector/agent/process/symbols.h"

namespace inquest::agent {
namespace {

// A handler may read while another thread writes, so each new value goes into the next slot.
class Disposition {
 public:
  [[nodiscard]] struct sigaction get() const { return slots_[current_ % slots_.size()]; }
  void set(const struct sigaction& action) {
    const unsigned slot = ++written_;
    slots_[slot % slots_.size()] = action;
    current_ = slot;
  }

  std::atomic<bool> taken;

 private:
  std::array<struct sigaction, 4> slots_{};
  std::atomic<unsigned> written_;
  std::atomic<unsigned> current_;
};

constinit std::array<Disposition, 32> dispositions;

bool is_taken(int signal) {
  start();
  return signal > 0 && signal < std::ssize(dispositions) && dispositions[signal].taken;
}

int install(int signal, const struct sigaction& wanted) {
  // An ignored signal stays ignored across exec, and interrupts no system call.
  if (wanted.sa_handler == SIG_IGN || !is_owner()) return real_sigaction(signal, &wanted, nullptr);
  dispositions[signal].set(wanted);
  struct sigaction ours = wanted;
  ours.sa_sigaction = on_signal;
  ours.sa_flags = SA_SIGINFO | SA_ONSTACK | (wanted.sa_flags & (SA_RESTART | SA_NODEFER));
  return real_sigaction(signal, &ours, nullptr);
}

void take(std::span<const int> signals) {
  for (const int signal : signals) {
    struct sigaction present{};
    if (real_sigaction(signal, nullptr, &present) != 0) continue;
    if (present.sa_sigaction != on_signal) install(signal, present);
    dispositions[signal].taken = true;
  }
}

int change(int signal, const struct sigaction* action, struct sigaction* old) {
  struct sigaction before{};
  if (real_sigaction(signal, nullptr, &before) != 0) return -1;
  if (before.sa_sigaction == on_signal) before = dispositions[signal].get();
  // A library that read the agent's handler behind the wrappers' back may hand it in again.
  if (action &&
      install(signal, action->sa_sigaction == on_signal ? dispositions[signal].get() : *action) != 0)
    return -1;
  if (old) *old = before;
  return 0;
}

using SignalFunction = sighandler_t(int, sighandler_t);

sighandler_t change(Next<SignalFunction>& next, int signal, sighandler_t handler, unsigned flags) {
  if (!is_taken(signal) || handler == SIG_ERR) return next.get()(signal, handler);
  struct sigaction action{};
  struct sigaction old{};
  action.sa_handler = handler;
  action.sa_flags = static_cast<int>(flags);
  if ((flags & SA_NODEFER) == 0) sigaddset(&action.sa_mask, signal);
  return change(signal, &action, &old) == 0 ? old.sa_handler : SIG_ERR;
}

constinit Next<int(int, const struct sigaction*, struct sigaction*)> next_sigaction("sigaction");
constinit Next<SignalFunction> next_signal("signal");
constinit Next<SignalFunction> next_sysv_signal("__sysv_signal");

}  // namespace

void take_fault_signals() {
  next_signal.get();
  next_sysv_signal.get();
  locate_abort();
  take(kFaultSignals);
}

void take_ending_signals() {
  // They do not end the first process of a container.
  if (getpid() != 1) take(std::array{SIGTERM, SIGXCPU});
}

struct sigaction consume_disposition(int signal) {
  const struct sigaction action = dispositions[signal].get();
  if ((action.sa_flags & SA_RESETHAND) != 0) {
    struct sigaction reset = action;
    reset.sa_handler = SIG_DFL;
    install(signal, reset);
  }
  return action;
}

int real_sigaction(int signal, const struct sigaction* action, struct sigaction* old) {
  return next_sigaction.get()(signal, action, old);
}

INQUEST_EXPORT int sigaction(int signal, const struct sigaction* action, struct sigaction* old) noexcept {
  return is_taken(signal) ? change(signal, action, old) : real_sigaction(signal, action, old);
}

INQUEST_EXPORT sighandler_t signal(int signal, sighandler_t handler) noexcept {
  return change(next_signal, signal, handler, SA_RESTART);
}

// What `signal` means under a strict -std=c99.
INQUEST_EXPORT sighandler_t __sysv_signal(int signal, sighandler_t handler) noexcept {
  return change(next_sysv_signal, signal, handler, SA_RESETHAND | SA_NODEFER);
}

INQUEST_EXPORT sighandler_t sysv_signal(int signal, sighandler_t handler) noexcept {
  return __sysv_signal(signal, handler);
}

}  // namespace inquest::agent
