#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "analyzer/diagnose/facts/recorded.h"
#include "analyzer/diagnose/facts/wording.h"

namespace inquest {
namespace {

struct Resource {
  const char* fact;
  const char* label;
  std::int64_t Sample::* value;
  std::int64_t worth_noting;
  bool in_bytes;
};

constexpr std::array<Resource, 4> kResources = {{
    {"growth.host_memory", "host memory", &Sample::resident_bytes, 64 << 20, true},
    {"growth.gpu_memory", "GPU memory", &Sample::gpu_bytes, 64 << 20, true},
    {"growth.requests", "open requests", &Sample::requests, 1000, false},
    {"growth.communicators", "communicators", &Sample::communicators, 100, false},
}};

// A program allocates when it starts and may do so in one burst later; a leak grows in every stretch.
bool grows_throughout(const std::vector<Sample>& history, const Resource& resource) {
  constexpr std::int64_t kStretches = 4;
  // Samples are closer together early on, so stretches go by time.
  const auto at = [&](std::int64_t stretch) {
    const std::int64_t start = history.front().time;
    const std::int64_t time = start + ((history.back().time - start) / kStretches * stretch);
    const auto sample =
        std::ranges::find_if(history, [&](const Sample& later) { return later.time >= time; });
    return (sample == history.end() ? history.back() : *sample).*resource.value;
  };
  const std::int64_t growth = at(kStretches) - at(1);
  if (growth < resource.worth_noting || growth < at(1) / 2) return false;
  for (std::int64_t stretch = 1; stretch < kStretches; ++stretch) {
    if (at(stretch + 1) - at(stretch) < growth / 10) return false;
  }
  return true;
}

}  // namespace

void derive_growth(Process& process) {
  constexpr std::size_t kFewestSamples = 8;
  if (!process.activity || process.activity->history.size() < kFewestSamples) return;
  const std::vector<Sample>& history = process.activity->history;
  const std::string seconds =
      fmt::format("{:.1f}", static_cast<double>(history.back().time - history.front().time) / 1e9);
  for (const Resource& resource : kResources) {
    const auto shown = [&](const Sample& sample) {
      return resource.in_bytes ? size_text(sample.*resource.value) : std::to_string(sample.*resource.value);
    };
    const bool grows = grows_throughout(history, resource);

    process.facts.set(resource.fact, grows,
                      {fmt::format("{} from {} to {} in {} s", grows ? "grew steadily" : "went",
                                   shown(history.front()), shown(history.back()), seconds),
                       process.origin, resource.label});
  }
}

}  // namespace inquest
