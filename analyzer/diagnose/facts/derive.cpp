#include "analyzer/diagnose/facts/derive.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <csignal>
#include <span>
#include <sstream>
#include <unordered_map>

#include "analyzer/case/ascii.h"
#include "analyzer/case/work_ahead.h"
#include "analyzer/diagnose/facts/layers.h"
#include "analyzer/diagnose/facts/recorded.h"

namespace inquest {
namespace {

// Linux maps nothing below this by default (vm.mmap_min_addr).
constexpr std::uint64_t kNullPage = 65536;

void derive_end(Process& process) {
  Facts& facts = process.facts;
  facts.set_if_unknown("process.state", std::string(to_string(process.state)), {.origin = process.origin});
  if (process.exit_status) facts.set("process.exit_status", *process.exit_status, {.origin = process.origin});
  if (!process.signal) return;

  Evidence evidence{.origin = process.origin, .label = signal_name(*process.signal)};
  facts.set("process.signal", evidence.label, {.origin = process.origin});
  if (process.signal != SIGSEGV) return;
  if (process.fault_address) evidence.text = fmt::format("at address {:#x}", *process.fault_address);
  if (process.signal_code == SEGV_MAPERR) facts.set_if_unknown("fault.kind", "unmapped", evidence);
  if (process.signal_code == SEGV_ACCERR) facts.set_if_unknown("fault.kind", "permissions", evidence);
  // A signal that was sent has no address, and a general protection fault (SI_KERNEL) always reports zero.
  const int code = process.signal_code.value_or(SEGV_MAPERR);
  if (process.fault_address && (code == SEGV_MAPERR || code == SEGV_ACCERR)) {
    facts.set_if_unknown("fault.null", *process.fault_address < kNullPage, evidence);
  }
}

Facts stack_facts(const Stack& stack) {
  static const RE2 mpi_call(R"((?i)p?mpi_([a-z])(\w*?)(_f|_f08|_f08ts)?_*)");
  Facts facts;
  const auto top = top_of(stack);
  if (!top) return facts;
  const Frame* entry = nullptr;
  for (const Frame& frame : stack) {
    const Layer layer = layer_of(frame);
    if (layer != Layer::application && layer < Layer::runtime) entry = &frame;
    std::string initial;
    std::string rest;
    if (layer == Layer::mpi && RE2::FullMatch(frame.function, mpi_call, &initial, &rest)) {
      facts.set_if_unknown("mpi.call", fmt::format("MPI_{}{}", upper(initial[0]), rest));
    }
  }
  const auto in = [](const Frame& frame) {
    return frame.function.empty() ? place_of(frame) : frame.function;
  };
  facts.set("fault.in", std::string(to_string(layers_of(stack)[*top])),
            {.text = "in " + in(stack[*top]), .label = "stack"});
  facts.set("fault.under", std::string(to_string(entry ? layer_of(*entry) : Layer::application)),
            {.text = entry ? "under " + in(*entry) : "no frame is in MPI, CUDA or NCCL", .label = "stack"});
  return facts;
}

void derive_duplicate_devices(Facts& facts) {
  const Fact* visible = facts.find("env.CUDA_VISIBLE_DEVICES");
  if (!visible) return;
  const std::string value = to_string(visible->value);
  std::istringstream list(value);
  std::vector<std::string> distinct;
  bool duplicate = false;
  for (std::string device; std::getline(list, device, ',');) {
    const bool repeated = std::ranges::count(distinct, device) > 0;
    if (!repeated) distinct.push_back(device);
    duplicate |= repeated;
  }
  if (duplicate) facts.set("gpu.distinct_devices", fmt::to_string(fmt::join(distinct, ",")));
  facts.set("gpu.duplicate_devices", duplicate,
            {"CUDA_VISIBLE_DEVICES=" + value, visible->evidence.origin, "environment"});
}

// What needs no look at any other process.
void derive_own_facts(std::span<Process> processes) {
  std::unordered_map<const Stack*, Facts> by_stack;
  for (Process& process : processes) {
    derive_end(process);
    derive_duplicate_devices(process.facts);
    const auto [known, is_new] = by_stack.try_emplace(process.stack.get());
    if (is_new) known->second = stack_facts(process.frames());
    for (const auto& [name, fact] : known->second.all()) {
      if (name.starts_with("fault.") && process.state > State::exited) continue;
      process.facts.set_if_unknown(name, fact.value,
                                   {fact.evidence.text, process.stack_origin, fact.evidence.label});
    }
    if (!process.memory || !process.activity) continue;
    classify_buffers(process);
    count_requests(process);
    derive_cuda_facts(process);
    derive_kernel_fault(process);
    derive_check_facts(process);
    derive_growth(process);
  }
}

}  // namespace

void derive_facts(Case& job) {
  derive_duplicate_devices(job.facts);
  // A process with a dump says otherwise for itself.
  job.facts.set_if_unknown("cuda.fault_located", false);
  constexpr std::size_t kBatch = 2048;
  const std::span all(job.processes);
  work_ahead(
      all.size() / kBatch, [&](std::size_t batch) { derive_own_facts(all.subspan(batch * kBatch, kBatch)); },
      [](std::size_t, std::future<void>& done) { done.get(); });
  derive_own_facts(all.last(all.size() % kBatch));
  derive_buffer_facts(job);
  derive_endings(job);
  derive_waits(job);
}

}  // namespace inquest
