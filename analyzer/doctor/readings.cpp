#include "analyzer/doctor/readings.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <cstring>
#include <sstream>

#include "analyzer/diagnose/facts/wording.h"
#include "analyzer/read/state/libraries.h"
#include "analyzer/read/state/mpi_identity.h"
#include "analyzer/read/state/read_state.h"
#include "analyzer/report/phrases.h"

namespace inquest::doctor {
namespace {

// What cuInit returns.
constexpr int kStub = 34;
constexpr int kNoDevice = 100;
constexpr int kMismatch = 803;
constexpr int kNoForwardCompatibility = 804;

constexpr std::int64_t kMiB = 1 << 20;

bool node_has_gpu(const Rank& rank) {
  return rank.number(Key::gpus_on_bus) > 0 || rank.has(Key::module) || rank.number(Key::device_files) == 1;
}

bool module_is_missing(const Rank& rank) {
  return rank.number(Key::gpus_on_bus) > 0 && !rank.has(Key::module) && rank.number(Key::device_files) == 0;
}

// As a record gives it, and as a program would print it.
Reading cuda_error(Outcome outcome, const std::string& call, std::int64_t code,
                   const std::string& meaning = "") {
  const std::string message = fmt::format("{} returned error {}", call, code);
  Reading reading{outcome, meaning.empty() ? message : meaning, {}, {message}};
  reading.facts.set("cuda.first_error", code, {.text = message, .label = "driver"});
  return reading;
}

std::optional<Reading> read_driver(const Rank& rank, const Surroundings& /*around*/) {
  const bool loaded = rank.has(Key::libcuda);
  if (!loaded && !rank.has(Key::libcuda_failure)) return std::nullopt;
  const std::string path = rank.text(Key::libcuda);
  if (rank.number(Key::cuinit) == kStub) {
    Reading stub = cuda_error(Outcome::failed, kCuInit, kStub, path + " is a stub");
    stub.facts.set("cuda.first_error", kStub,
                   {.text = "cuInit returned error 34, from " + path, .label = "driver"});
    return stub;
  }
  if (module_is_missing(rank) && rank.number(Key::cuinit) != 0) {
    Reading reading{Outcome::failed, "the node has an NVIDIA GPU, and its kernel module is not loaded"};
    const Evidence evidence{.text = reading.text, .label = "driver"};
    reading.facts.set("gpu.on_bus", rank.number(Key::gpus_on_bus).value_or(0), evidence);
    reading.facts.set("gpu.module_loaded", false, evidence);
    return reading;
  }
  if (loaded) return Reading{Outcome::passed, path};

  const std::string why = rank.text(Key::libcuda_failure);
  const bool absent = why.starts_with("libcuda.so.1: cannot open shared object file: No such");
  if (absent && !node_has_gpu(rank)) return Reading{Outcome::skipped, "no GPU, and no driver"};
  // A container that was given no GPU still sees its host's kernel module.
  Reading reading{absent && rank.number(Key::device_files) == 0 ? Outcome::warning : Outcome::failed, why};
  reading.facts.set("gpu.library_loads", false, {.text = why, .label = "driver"});
  return reading;
}

std::optional<Reading> read_versions(const Rank& rank, const Surroundings& /*around*/) {
  const std::int64_t result = rank.number(Key::cuinit).value_or(0);
  const std::int64_t newest = rank.number(Key::cuda_version).value_or(0);
  if (!rank.has(Key::libcuda) || result == kStub) return std::nullopt;
  Facts facts;
  note_library(rank.text(Key::libcuda), {}, facts);
  read_probe_output(rank.text(Key::module), {}, facts);
  std::vector<std::string> parts;
  for (const auto& [label, name] :
       {std::pair("libcuda", "gpu.library_version"), {"kernel module", "gpu.driver_version"}}) {
    if (facts.find(name)) parts.push_back(fmt::format("{} {}", label, state::text_of(facts, name)));
  }
  if (newest > 0) parts.push_back(fmt::format("for CUDA up to {}.{}", newest / 1000, newest % 1000 / 10));
  std::string runtime;
  int major = 0;
  if (RE2::PartialMatch(rank.text(Key::libcudart), R"(libcudart\.so\.((\d+)(?:\.\d+)?))", &runtime, &major))
    parts.push_back("run time " + runtime);
  const std::string text = fmt::format("{}", fmt::join(parts, ", "));
  // Only cuInit can judge unequal versions, since a forward-compatible libcuda is meant to differ.
  if (result == kMismatch || result == kNoForwardCompatibility)
    return cuda_error(Outcome::failed, kCuInit, result, text);
  if (parts.empty()) return std::nullopt;
  Reading reading{Outcome::passed, text};
  if (newest > 0 && major > 0)
    reading.facts.set("gpu.runtime_too_new", major > newest / 1000,
                      {.text = text + "\n" + rank.text(Key::libcudart), .label = "driver"});
  return reading;
}

// The errors that another check explains are left to it.
std::optional<Reading> read_cuinit(const Rank& rank, const Surroundings& /*around*/) {
  const auto result = rank.number(Key::cuinit);
  if (!result) return std::nullopt;
  if (result == 0) return Reading{Outcome::passed};
  const bool explained = result == kStub || result == kNoDevice || result == kMismatch ||
                         result == kNoForwardCompatibility || module_is_missing(rank);
  return explained ? Reading{Outcome::skipped, fmt::format("error {}", *result)}
                   : cuda_error(Outcome::failed, kCuInit, *result);
}

struct Gpu {
  std::string uuid;
  std::string model;
};

std::vector<Gpu> gpus_of(const Rank& rank) {
  std::vector<Gpu> gpus;
  std::istringstream list(rank.text(Key::gpus));
  for (Gpu gpu; list >> gpu.uuid && std::getline(list >> std::ws, gpu.model, ';');) gpus.push_back(gpu);
  return gpus;
}

std::optional<Reading> read_gpus(const Rank& rank, const Surroundings& /*around*/) {
  std::string call;
  if (int code = 0; RE2::FullMatch(rank.text(Key::gpu_failure), R"((\w+) (-?\d+))", &call, &code))
    return cuda_error(Outcome::failed, call, code);
  if (rank.number(Key::cuinit) == kNoDevice && !module_is_missing(rank)) {
    if (rank.has(Key::visible_devices))
      return cuda_error(Outcome::warning, kCuInit, kNoDevice,
                        "none, with CUDA_VISIBLE_DEVICES=" + rank.text(Key::visible_devices));
    return node_has_gpu(rank) ? cuda_error(Outcome::warning, kCuInit, kNoDevice, "none of the node's")
                              : Reading{Outcome::skipped, "no GPU"};
  }
  std::vector<Gpu> gpus = gpus_of(rank);
  const std::int64_t used = rank.number(Key::gpu).value_or(-1);
  if (used < 0 || used >= std::ssize(gpus)) return std::nullopt;
  std::string text = fmt::format("uses GPU-{} ({})", gpus[used].uuid, gpus[used].model);
  gpus.erase(gpus.begin() + used);
  for (const Gpu& other : gpus) text += (&other == gpus.data() ? ", and also sees " : ", ") + other.uuid;
  return Reading{Outcome::passed, text};
}

std::optional<Reading> read_gpu_count(const Rank& rank, const Surroundings& around) {
  if (around.expected_gpus == 0 || (!rank.has(Key::cuinit) && !rank.has(Key::libcuda_failure)))
    return std::nullopt;
  std::set<std::string> seen;
  for (const Rank& other : around.answers.ranks) {
    if (other.host != rank.host) continue;
    for (const Gpu& gpu : gpus_of(other)) seen.insert(gpu.uuid);
  }
  Reading reading{Outcome::passed, fmt::format("the ranks see {}, of {} expected",
                                               counted(seen.size(), "GPU"), around.expected_gpus)};
  if (seen.size() >= around.expected_gpus) return reading;
  reading.outcome = Outcome::failed;
  reading.facts.set("gpu.missing", static_cast<std::int64_t>(around.expected_gpus - seen.size()),
                    {.text = reading.text, .label = rank.host});
  return reading;
}

std::optional<Reading> read_limits(const Rank& rank, const Surroundings& /*around*/) {
  const auto locked = rank.number(Key::locked_bytes);
  const auto files = rank.number(Key::open_files);
  const auto stack = rank.number(Key::stack_bytes);
  if (!locked || !files || !stack) return std::nullopt;
  const auto size = [](std::int64_t bytes) { return bytes < 0 ? "unlimited" : size_text(bytes); };
  Reading reading{Outcome::passed, fmt::format("locked memory {}, stack {}, open files {}", size(*locked),
                                               size(*stack), *files)};
  const Evidence evidence{.text = reading.text, .label = "limits"};
  if (*locked >= 0) reading.facts.set("limit.locked_mib", *locked / kMiB, evidence);
  if (*files >= 0) reading.facts.set("limit.open_files", *files, evidence);
  reading.facts.set("node.rdma", rank.number(Key::rdma_adapters) > 0);
  return reading;
}

std::optional<Reading> read_shared_memory(const Rank& rank, const Surroundings& around) {
  const auto error = rank.number(Key::shm_errno);
  if (!error) return std::nullopt;
  if (error != 0) {
    Reading reading{Outcome::failed,
                    fmt::format("/dev/shm takes no file: {}", std::strerror(static_cast<int>(*error)))};
    reading.facts.set("shm.errno", *error, {.text = reading.text, .label = rank.host});
    return reading;
  }
  // Each rank finds a little less than the one before.
  const auto room =
      std::ranges::find(around.answers.ranks, rank.host, &Rank::host)->number(Key::shm_free_bytes);
  if (!room) return Reading{Outcome::passed, "/dev/shm has no limit"};
  const std::int64_t unit = *room >> 30 > 0 ? kMiB << 10 : kMiB;
  Reading reading{Outcome::passed, size_text(*room / unit * unit) + " free in /dev/shm"};
  reading.facts.set("shm.free_mib", *room / kMiB, {.text = reading.text, .label = rank.host});
  return reading;
}

// MPI may well do without, which the transfers show.
std::optional<Reading> read_single_copy(const Rank& rank, const Surroundings& /*around*/) {
  if (!rank.has(Key::ready)) return std::nullopt;
  const auto error = rank.number(Key::single_copy_errno);
  if (!error) return Reading{Outcome::skipped, "it needs two ranks on the node"};
  if (error == 0) return Reading{Outcome::passed, "process_vm_readv reads another rank"};
  Reading reading{Outcome::warning,
                  fmt::format("process_vm_readv: {}", std::strerror(static_cast<int>(*error)))};
  reading.facts.set("mpi.copy_errno", *error, {.text = reading.text, .label = rank.host});
  return reading;
}

}  // namespace

std::span<const NodeCheck> gpu_checks() {
  static constexpr std::array<NodeCheck, 5> kChecks = {{{"driver", read_driver},
                                                        {"driver version", read_versions},
                                                        {kCuInit, read_cuinit},
                                                        {"GPUs", read_gpus},
                                                        {"GPU count", read_gpu_count}}};
  return kChecks;
}

std::span<const NodeCheck> host_checks() {
  static constexpr std::array<NodeCheck, 3> kChecks = {
      {{"limits", read_limits}, {"shared memory", read_shared_memory}, {"single copy", read_single_copy}}};
  return kChecks;
}

}  // namespace inquest::doctor
