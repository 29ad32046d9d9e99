#include <fmt/chrono.h>
#include <re2/re2.h>

#include <algorithm>

#include "analyzer/case/launch.h"
#include "analyzer/diagnose/facts/layers.h"
#include "analyzer/diagnose/facts/wording.h"
#include "analyzer/report/focus.h"
#include "analyzer/report/particulars.h"
#include "analyzer/report/phrases.h"

namespace inquest {
namespace {

std::string captured(const std::string& text, const RE2& pattern) {
  std::string value;
  RE2::PartialMatch(text, pattern, &value);
  return value;
}

std::string process_line(const Focus& focus) {
  if (!focus.process) return "";
  const auto& [host, pid, rank] = focus.process->id;
  return joined({rank ? fmt::format("rank {}", *rank) : "", pid ? fmt::format("pid {}", *pid) : "",
                 worded("on ", host), how_it_ended(*focus.process)});
}

std::string fault_text(const Focus& focus) {
  if (!focus.process || !focus.process->fault_address) return "";
  return joined({fmt::format("{:#x}", *focus.process->fault_address), focus.fact("fault.access"),
                 worded("in ", focus.fact("fault.location")), worded("during ", focus.fact("mpi.call"))});
}

std::string time_text(const Focus& focus) {
  if (!focus.row) return "";
  const double seconds =
      (static_cast<double>(focus.row->time) - static_cast<double>(focus.node->started)) / 1e9;
  return fmt::format("{:%F %T} UTC, {:.1f} s after the start", fmt::gmtime(focus.row->time / 1'000'000'000),
                     seconds);
}

// Without the quotes and folders that a distribution's build adds. The listing of the build has all of it.
std::string brief_options(std::string options) {
  static const RE2 noise(
      R"('?--(\w+dir=|disable-(option-checking|silent-rules|maintainer-mode|dependency-tracking))\S* ?)");
  static const RE2 quoted(R"('(--[^' ]+)')");
  RE2::GlobalReplace(&options, noise, "");
  RE2::GlobalReplace(&options, quoted, R"(\1)");
  return options.substr(0, options.find_last_not_of(' ') + 1);
}

// Components that are loaded need not be in use, but those on the failing stack are.
std::string transports_text(const Focus& focus) {
  static const RE2 transport(
      R"(^(?:mca_((?:pml|btl|mtl|osc|coll)_\w+)|lib(uc[pt]\w*|fabric|pami\w*|psm2|nccl))\.so)");
  if (!focus.process) return "";
  std::vector<std::string> names;
  for (const Frame& frame : focus.process->frames()) {
    std::string component;
    std::string library;
    if (RE2::PartialMatch(file_name(frame.module), transport, &component, &library) &&
        std::ranges::count(names, component + library) == 0) {
      names.push_back(component + library);
    }
  }
  return joined(names);
}

}  // namespace

std::vector<Particular> setup_of(const Report& report) {
  static const RE2 configured(R"((?m)^(?:config:cli:|\w+ configure: *|# Configured with: )\s*(.+))");
  static const RE2 compiler(R"((?m)^(?:compiler:c:version:|\w+ CC: *)\s*(.+))");
  static const RE2 package(R"((?m)^package:(.+))");
  static const RE2 memory(R"(MemTotal: *(\d+))");
  static const RE2 architecture(R"(<product_architecture>(\w+))");
  static const RE2 cuda(R"(<cuda_version>([\d.]+))");
  const Focus focus(report);
  static const RE2 distribution(R"re(PRETTY_NAME="([^"]*))re");
  const std::string gpus = focus.probe("nvidia-smi");
  const std::string build = focus.probe("ompi_info", true) + focus.probe("mpichversion", true);
  const auto known = [](const std::string& text) { return text.empty() ? "not known" : text; };
  const std::string kibibytes = captured(focus.probe("memory"), memory).substr(0, 15);
  std::vector<Particular> all = {
      {"MPI", known(joined({joined({focus.fact("mpi.vendor"), focus.fact("mpi.version")}, " "),
                            worded("package ", captured(build, package)), focus.fact("mpi.library")}))},
      {"Configured with", known(joined({brief_options(captured(build, configured)),
                                        worded("C compiler ", captured(build, compiler))},
                                       "; "))},
      {"CUDA support", joined({focus.fact("mpi.gpu_built"), focus.fact("mpi.gpu_enabled")}, "; ")},
      {"UCX", joined({focus.fact("ucx.version"), focus.fact("ucx.gpu_built")}, "; ")},
      {"NCCL", focus.fact("nccl.version")},
      {"Transport on the stack", transports_text(focus)},
      {"GPU", joined({worded("", focus.fact("gpu.count"), " x ") + focus.fact("gpu.model"),
                      captured(gpus, architecture), worded("driver ", focus.fact("gpu.driver_version")),
                      worded("libcuda ", focus.fact("gpu.library_version")),
                      worded("for CUDA up to ", captured(gpus, cuda))})},
      {"System",
       known(joined({captured(focus.probe("platform"), distribution), focus.node ? focus.node->system : "",
                     kibibytes.empty() ? "" : size_text(std::stoull(kibibytes) << 10) + " of memory"}))},
      {"Launch line", known(focus.job.commands.empty() ? "" : shell_line(focus.job.commands.back()))},
      {"Rank's command", focus.program ? shell_join(focus.program->command) : ""},
      {"Job", joined({worded("ranks: ", focus.fact("job.ranks")), worded("nodes: ", focus.fact("job.nodes")),
                      focus.node ? fmt::format("nodes recorded: {}", focus.job.nodes.size()) : "",
                      worded("launcher: ", focus.fact("job.launcher")),
                      worded("scheduler: ", focus.fact("job.scheduler"))})},
      {"First process", process_line(focus)},
      {"Fault address", fault_text(focus)},
      {"Time", time_text(focus)}};
  std::erase_if(all, [](const Particular& item) { return item.text.empty(); });
  return all;
}

}  // namespace inquest
