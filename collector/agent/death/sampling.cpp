#include "collector/agent/death/sampling.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collector/agent/death/dispositions.h"
#include "collector/agent/death/handler.h"
#include "collector/agent/death/watcher.h"

namespace inquest::agent {
namespace {

using flight::kProgramCounter;
using flight::kStackPointer;

constinit std::array<Sample, 1024> samples{};
std::atomic<std::size_t> sample_count;
std::atomic<unsigned> releases;

void on_sample(int /*signal*/, siginfo_t* /*info*/, void* context) {
  const KeptErrno kept;
  const unsigned round = releases;
  const std::span all(samples.data(), sample_count);
  const auto sample = std::ranges::find(all, thread_id(), &Sample::tid);
  if (sample == all.end() || !sample->awaited) return;
  const flight::Registers registers = flight::registers_of(*static_cast<ucontext_t*>(context));
  const flight::Death* signal = signal_in_hand(registers[kStackPointer]);
  sample->state.registers = signal ? signal->registers : registers;
  sample->state.known = ~0U;
  sample->awaited = false;
  // Hundreds of threads that polled would take the processor from the recorder.
  const timespec at_most{.tv_sec = 1};
  wait_until(20 * kSecond, [&] {
    syscall(SYS_futex, &releases, FUTEX_WAIT_PRIVATE, round, &at_most, nullptr, 0);
    return releases != round;
  });
}

// The handler stays, because a signal that arrives late would otherwise kill the process.
bool arm_sampling() {
  struct sigaction action{};
  real_sigaction(sampling_signal(), nullptr, &action);
  if (action.sa_handler != SIG_DFL) return action.sa_sigaction == on_sample;
  action.sa_sigaction = on_sample;
  action.sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK;
  sigfillset(&action.sa_mask);
  return real_sigaction(sampling_signal(), &action, nullptr) == 0;
}

void begin_sample(pid_t tid, bool may_signal, bool signal_all) {
  static std::array<char, 4096> buffer;
  const std::string_view status = read_thread_file(tid, "status", buffer);
  if (after(status, "State:\t").starts_with('Z')) return;
  Sample& sample = samples[sample_count];
  sample.tid = tid;
  sample.state = {};
  const std::string_view name = after(status, "Name:\t");
  copy_text(sample.state.name, {name.begin(), std::ranges::find(name, '\n')});
  std::string_view mask = after(status, "SigBlk:");
  const bool takes_signal = may_signal && (take_number(mask, 16) >> (sampling_signal() - 1) & 1) == 0;

  const SystemCall call = system_call_of(tid);
  if (call.blocked) {
    sample.state.registers[kStackPointer] = call.stack_pointer;
    sample.state.registers[kProgramCounter] = call.program_counter;
    // The program counter goes without saying.
    sample.state.known = 1U << kStackPointer;
  }
  sample.awaited = takes_signal && (signal_all || !call.blocked);
  ++sample_count;
  if (sample.awaited && syscall(SYS_tgkill, getpid(), tid, sampling_signal()) != 0) sample.awaited = false;
}

}  // namespace

// Few programs use the top of the real-time range, and valgrind keeps only the last signal for itself.
int sampling_signal() {
  return SIGRTMAX - 2;
}

void begin_sampling(bool signal_all) {
  alignas(dirent64) static std::array<char, 4096> entries;
  sample_count = 0;
  const bool may_signal = arm_sampling();
  const int folder = open("/proc/self/task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  for (long size = 0; (size = syscall(SYS_getdents64, folder, entries.data(), entries.size())) > 0;) {
    for (long offset = 0; offset < size && sample_count < samples.size();) {
      const auto* entry = reinterpret_cast<const dirent64*>(&entries[offset]);
      offset += entry->d_reclen;
      std::string_view name = entry->d_name;
      const auto tid = static_cast<pid_t>(take_number(name, 10));
      if (tid != 0 && tid != thread_id() && tid != watcher_id()) begin_sample(tid, may_signal, signal_all);
    }
  }
  close(folder);
}

std::span<const Sample> await_samples() {
  const std::span<const Sample> all(samples.data(), sample_count);
  wait_until(kSecond, [&] {
    return std::ranges::none_of(all, [](const Sample& sample) { return sample.awaited.load(); });
  });
  return all;
}

void release_threads() {
  sample_count = 0;
  ++releases;
  syscall(SYS_futex, &releases, FUTEX_WAKE_PRIVATE, samples.size(), nullptr, nullptr, 0);
}

SystemCall system_call_of(pid_t tid) {
  std::array<char, 256> buffer;
  std::string_view line = read_thread_file(tid, "syscall", buffer);
  SystemCall call;
  if (line.empty() || line.starts_with("running") || line.starts_with('-')) return call;
  call.blocked = true;
  call.number = take_number(line, 10);
  for (Word& argument : call.arguments) argument = take_number(line, 16);
  call.stack_pointer = take_number(line, 16);
  call.program_counter = take_number(line, 16);
  return call;
}

}  // namespace inquest::agent
