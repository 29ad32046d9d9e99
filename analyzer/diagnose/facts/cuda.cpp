#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "analyzer/diagnose/facts/recorded.h"
#include "analyzer/diagnose/facts/wording.h"

namespace inquest {
namespace {

constexpr int kOutOfMemory = 2;
constexpr std::size_t kListed = 3;

std::string kernels_text(const std::vector<std::string>& kernels) {
  std::vector<std::string> distinct;
  for (const std::string& kernel : kernels) {
    if (!kernel.empty() && distinct.size() < kListed && std::ranges::count(distinct, kernel) == 0)
      distinct.push_back(kernel);
  }
  return distinct.empty()
             ? ""
             : fmt::format("\nkernels launched before it, last first: {}", fmt::join(distinct, "; "));
}

std::string holders_text(const Memory& memory) {
  struct Held {
    std::uint64_t bytes = 0;
    std::size_t blocks = 0;
    SharedStack site;
  };
  std::map<const Stack*, Held> by_site;
  std::uint64_t total = 0;
  for (const Allocation& allocation : memory.live) {
    if (allocation.location == Location::pinned) continue;
    Held& held = by_site[allocation.allocated_at.get()];
    held = {held.bytes + allocation.span.size(), held.blocks + 1, allocation.allocated_at};
    total += allocation.span.size();
  }
  std::vector<Held> holders;
  holders.reserve(by_site.size());
  for (const auto& [site, held] : by_site) holders.push_back(held);
  std::ranges::sort(holders, std::greater(), &Held::bytes);
  holders.resize(std::min(holders.size(), kListed));
  std::string text = "\nthe process held " + size_text(total) + " of GPU memory";
  for (const Held& held : holders) {
    text += fmt::format("\n{} in {} block{} from {}", size_text(held.bytes), held.blocks,
                        held.blocks == 1 ? "" : "s", site_text(held.site));
  }
  return text;
}

}  // namespace

void derive_cuda_facts(Process& process) {
  if (!process.activity || !process.memory) return;
  const Activity& activity = *process.activity;
  const Memory& memory = *process.memory;
  const auto note = [&](const char* fact, const std::optional<CudaError>& given) {
    if (!given) return;
    // Every call after a sticky error repeats it, and only the first says where it came to light.
    const bool sticky = activity.sticky_error && activity.sticky_error->code == given->code;
    const CudaError& error = sticky ? *activity.sticky_error : *given;
    std::string text = fmt::format("{} returned CUDA error {}", error.call, error.code);
    if (error.bytes) text += " for " + size_text(*error.bytes);
    if (sticky) text += kernels_text(activity.kernels);
    if (error.code == kOutOfMemory) text += holders_text(memory);
    process.facts.set(fact, error.code, {text, process.origin, site_text(error.site)});
  };
  note("cuda.sticky_error", activity.sticky_error);
  // Programs get over other errors all the time: they fall back to the CPU, or free a cache and try again.
  const auto is_final = [&](const std::optional<CudaError>& error) {
    return error && error->later_launches == 0 && shortly_before_end(error->time, process);
  };
  if (!is_final(activity.last_error)) return;
  note("cuda.last_error", activity.last_error);
  note("cuda.first_error", is_final(activity.first_error) ? activity.first_error : activity.last_error);
}

}  // namespace inquest
