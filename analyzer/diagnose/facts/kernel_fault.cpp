#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "analyzer/diagnose/facts/layers.h"
#include "analyzer/diagnose/facts/recorded.h"
#include "analyzer/diagnose/facts/wording.h"

namespace inquest {
namespace {

// The driver ends the process instead of returning an error. `error` is the one that stands for the
// exception.
struct Exception {
  int number;  // in cudadebugger.h
  int error;
  std::string_view deed;
};

constexpr std::array kExceptions = std::to_array<Exception>({
    {4, 715, "ran an illegal instruction"},
    {5, 700, "used an address outside its shared or local memory"},
    {6, 716, "used a misaligned address"},
    {7, 717, "used an address in the wrong address space"},
    {8, 718, "jumped to an invalid address"},
    {9, 714, "ran out of stack"},
    {10, 700, "used an illegal address"},
    {12, 710, "failed an assertion"},
    {14, 700, "used an illegal address"},
    {17, 700, "used an address outside its cluster's shared memory"},
    {30, 700, "used an illegal address"},
    {35, 714, "ran out of stack"},
});
constexpr int kLaunchFailed = 719;

std::string threads_text(const KernelFault& fault) {
  if (fault.block.empty()) return "its block and thread had ended before the GPU stopped";
  if (fault.first_thread.empty()) return "in block " + fault.block;
  if (fault.first_thread == fault.last_thread)
    return fmt::format("in block {}, thread {}", fault.block, fault.first_thread);
  return fmt::format("in block {}, among threads {} to {}", fault.block, fault.first_thread,
                     fault.last_thread);
}

}  // namespace

void derive_kernel_fault(Process& process) {
  if (!process.activity || !process.activity->kernel_fault) return;
  const KernelFault& fault = *process.activity->kernel_fault;
  const auto* const known = std::ranges::find(kExceptions, fault.exception, &Exception::number);
  const Stack stack = fault.stack && !fault.stack->empty() ? *fault.stack : Stack{{.function = "a kernel"}};

  std::string text =
      fmt::format("{} {}", stack[0].function,
                  known != kExceptions.end() ? std::string(known->deed)
                                             : fmt::format("raised GPU exception {}", fault.exception));
  for (std::size_t depth = 1; depth < stack.size(); ++depth) {
    const Frame& frame = stack[depth];
    text += fmt::format("\ncalled from {}{}{}", depth + 1 == stack.size() ? "kernel " : "", frame.function,
                        frame.line > 0 ? " at " + place_of(frame) : "");
  }
  text += '\n' + threads_text(fault);
  const bool located = stack[0].line > 0;
  if (!located) text += "\nfor the line, compile with nvcc -lineinfo";
  const Evidence evidence{text, process.origin, located ? site_text(fault.stack) : "GPU dump"};
  process.facts.set("cuda.fault_located", located, evidence);
  process.facts.set("cuda.sticky_error", known != kExceptions.end() ? known->error : kLaunchFailed, evidence);
}

}  // namespace inquest
