#include "analyzer/read/record/gpus.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <sstream>

#include "analyzer/read/state/read_state.h"

namespace inquest::record {
namespace {

// The kernel writes "0000:3b:00", and nvidia-smi "00000000:3B:00.0".
std::string plain_address(const std::string& address) {
  static const RE2 parts(R"(([[:xdigit:]]+):([[:xdigit:]]+):([[:xdigit:]]+))");
  unsigned domain = 0;
  unsigned bus = 0;
  unsigned device = 0;
  RE2::PartialMatch(address, parts, RE2::Hex(&domain), RE2::Hex(&bus), RE2::Hex(&device));
  return fmt::format("{:04x}:{:02x}:{:02x}", domain, bus, device);
}

}  // namespace

Gpus::Gpus(const std::string& listing, std::span<const Process> processes) {
  constexpr std::string_view kStart = "<gpu id=\"";
  for (std::size_t start = listing.find(kStart), end = 0; start != std::string::npos; start = end) {
    end = listing.find(kStart, start + 1);
    gpus_.push_back(
        {plain_address(listing.substr(start + kStart.size(), 20)), listing.substr(start, end - start)});
  }
  for (const Process& process : processes) {
    // A process that is still there is listed under its GPUs.
    const std::string pid = fmt::format("<pid>{}</pid>", process.id.pid.value_or(0));
    bool listed = false;
    for (Gpu& gpu : gpus_) {
      if (gpu.listing.find(pid) != std::string::npos) listed = gpu.used = true;
    }
    const auto& memory = process.memory;
    if (!listed && memory && memory->has_driver) mark_visible(process);
  }
}

void Gpus::mark_visible(const Process& process) {
  static const RE2 index(R"((\d{1,3}))");
  static const RE2 model("<product_name>([^<]*)");
  // CUDA numbers GPUs as nvidia-smi does only if they are alike.
  const bool alike = std::ranges::all_of(gpus_, [&](const Gpu& gpu) {
    std::string own;
    std::string first;
    return RE2::PartialMatch(gpu.listing, model, &own) ==
               RE2::PartialMatch(gpus_[0].listing, model, &first) &&
           own == first;
  });
  const Fact* visible = process.facts.find("env.CUDA_VISIBLE_DEVICES");
  bool any = !visible;
  std::istringstream list(visible ? to_string(visible->value) : "");
  for (std::string device; std::getline(list, device, ',');) {
    auto gpu = std::ranges::find_if(
        gpus_, [&](const Gpu& each) { return each.listing.find("<uuid>" + device) != std::string::npos; });
    if (std::size_t number = 0; alike && RE2::FullMatch(device, index, &number) && number < gpus_.size())
      gpu = gpus_.begin() + static_cast<std::ptrdiff_t>(number);
    (gpu == gpus_.end() ? any : gpu->used) = true;
  }
  for (Gpu& gpu : gpus_) gpu.used |= any;
}

bool Gpus::may_concern_job(const std::string& address, int xid) const {
  constexpr int kOffTheBus = 79;
  const auto gpu = std::ranges::find(gpus_, plain_address(address), &Gpu::address);
  // A scheduler hides other jobs' GPUs from nvidia-smi, but a lost one is not listed either.
  return gpu != gpus_.end() ? gpu->used : gpus_.empty() || xid == kOffTheBus;
}

std::int64_t Gpus::uncorrected_errors() const {
  std::string own = "<nvidia_smi_log>\n";
  for (const Gpu& gpu : gpus_) own += gpu.used ? gpu.listing + '\n' : "";
  Facts facts;
  read_probe_output(own, {}, facts);
  const Fact* errors = facts.find("gpu.uncorrected_ecc");
  return errors ? std::get<std::int64_t>(errors->value) : 0;
}

std::optional<std::string> Gpus::fabric_problem() const {
  static const RE2 fabric(R"(<fabric>\s*<state>([^<]*)</state>\s*<status>([^<]*))");
  std::optional<std::string> problem;
  for (const Gpu& gpu : gpus_) {
    std::string state;
    std::string status;
    if (!gpu.used || !RE2::PartialMatch(gpu.listing, fabric, &state, &status) || state == "N/A" ||
        state == "Not Supported")
      continue;
    if (state != "Completed" || status != "Success")
      return fmt::format("the GPU at {} has fabric state {}, status {}", gpu.address, state, status);
    problem = "";
  }
  return problem;
}

}  // namespace inquest::record
