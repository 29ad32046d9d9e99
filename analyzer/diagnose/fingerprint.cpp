#include "analyzer/diagnose/fingerprint.h"

#include <fmt/format.h>
#include <xxhash.h>

#include "analyzer/diagnose/facts/layers.h"

namespace inquest {
namespace {

constexpr int kApplicationFrames = 3;

// Only what a rebuild, another address space or another number of ranks leaves alone: the call into the
// library that failed, and the names of the application's innermost functions.
std::string stack_part(const Stack& stack) {
  std::string entry;
  std::string callers;
  int taken = 0;
  for (const Frame& frame : stack) {
    const Layer layer = layer_of(frame);
    if (layer >= Layer::runtime || frame.function.empty()) continue;
    if (layer != Layer::application) {
      if (taken == 0) entry = frame.function.substr(frame.function.starts_with("PMPI") ? 1 : 0);
    } else if (taken++ < kApplicationFrames) {
      callers += '\n' + frame.function;
    }
  }
  return entry + callers;
}

}  // namespace

std::string fingerprint_of(const Diagnosis& diagnosis) {
  std::string text = diagnosis.findings.empty() ? "" : diagnosis.findings[0].signature->id;
  if (!diagnosis.groups.empty()) {
    const Process& first = diagnosis.first_of(diagnosis.groups[0]);
    text += fmt::format("\n{}\n{}", first.signal.value_or(0), stack_part(first.frames()));
  }
  return fmt::format("1-{:016x}", XXH64(text.data(), text.size(), 0));
}

}  // namespace inquest
