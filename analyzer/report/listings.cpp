
#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <set>
#include <sstream>

#include "analyzer/diagnose/facts/layers.h"
#include "analyzer/diagnose/facts/wording.h"
#include "analyzer/read/record/stacks.h"
#include "analyzer/report/focus.h"
#include "analyzer/report/particulars.h"
#include "analyzer/report/phrases.h"
#include "analyzer/report/shapes.h"

namespace inquest {
namespace {

std::string lines_matching(const std::string& text, const RE2& pattern) {
  std::string kept;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    if (RE2::PartialMatch(line, pattern)) kept += line + '\n';
  }
  return kept;
}

std::string calls_text(const Process& process) {
  if (!process.activity || !process.memory) return "";
  const auto head = [&](const auto& call) { return fmt::format("{:<12}", progress_text(call.progress)); };
  std::string text;
  for (const Call& call : process.activity->calls) {
    std::vector<std::string> parts = {call.name + " at " + site_text(call.site), call.communicator};
    for (const Transfer& transfer : call.transfers)
      parts.push_back(transfer.tag ? transfer_text(transfer, call.communicator) : "");
    text += head(call) + joined(parts) + '\n';
  }
  std::string buffers;
  for (const Buffer& buffer : distinct_buffers(*process.memory)) {
    buffers += fmt::format("{}{} {} {}\n{:12}{}{}{}\n", head(buffer), buffer.call,
                           buffer.transfer.receives ? "receives into" : "sends",
                           joined({fmt::format("{:#x}", buffer.address),
                                   buffer.count ? fmt::format("{} x {}", *buffer.count, buffer.datatype) : "",
                                   buffer.bytes ? size_text(*buffer.bytes) : ""}),
                           "", place_text(buffer.place), buffer.overrun == true ? "; overruns it" : "",
                           buffer.holds_fault ? "; holds the fault address" : "");
  }
  return joined({clipped(text, 3000), worded("Buffers\n", clipped(buffers, 4000))}, "\n");
}

// The case has only the kernels' names.
std::string kernels_text(const Focus& focus) {
  if (!focus.row) return "";
  const record::Stacks stacks(focus.record);
  std::string text;
  for (const store::Launch& launch : focus.record.launches) {
    if (launch.process == focus.row->id)
      text += fmt::format("  {}, first launched at {}\n", launch.kernel.value_or("??"),
                          site_text(stacks.get(launch.site)));
  }
  return worded("Last kernels, newest first:\n", text);
}

std::string cuda_text(const Process& process, const std::string& kernels) {
  if (!process.activity || !process.memory) return "";
  std::string text;
  const Activity& activity = *process.activity;
  for (const auto& [label, error] : {std::pair("First error", &activity.first_error),
                                     {"Last error", &activity.last_error},
                                     {"Sticky error", &activity.sticky_error}}) {
    if (*error)
      text += fmt::format("{}: {} from {} at {}\n", label, (*error)->code, (*error)->call,
                          site_text((*error)->site));
  }
  if (text.empty() && process.memory->has_driver) text = "No error of the driver was seen\n";
  text += kernels;
  const auto list = [&](std::string_view label, const std::vector<Allocation>& allocations, bool freed) {
    std::string lines;
    for (const Allocation& each : allocations) {
      lines += fmt::format("  {:#x}  {}{}\n", each.span.begin, worded("", each.call, ", "),
                           place_text({.location = each.location, .allocation = each, .freed = freed}));
    }
    text += worded(label, clipped(lines, 1500));
  };
  list("Live allocations:\n", process.memory->live, false);
  list("Lately freed:\n", process.memory->freed, true);
  return text;
}

std::string allocation_text(const Process& process) {
  const Buffer* buffer = blamed_buffer(process);
  if (!buffer) return "";
  const auto part = [](std::string_view label, const SharedStack& stack) {
    return stack ? worded(label, stack_text(*stack)) : "";
  };
  const Allocation allocation = buffer->place.allocation.value_or(Allocation());
  return part("Passed to " + buffer->call + '\n', buffer->site) +
         part("Allocated\n", allocation.allocated_at) + part("Freed\n", allocation.freed_at);
}

std::string build_text(const std::string& ompi_info) {
  static const RE2 of_build(
      R"(^(package|ompi:version|path:prefix|config:(arch|cli|timestamp)|options:(threads|debug|mpi_ext))"
      R"(|compiler:\w+:(version|absolute))|cuda_support:value:)");
  static const RE2 component(R"((?m)^mca:(\w+):(\w+):version:"?component)");
  static const RE2 changed(R"re((?m)^mca:\w+:\w+:param:(\w+):value:(.*)\n.*:source:"?((?:file|env).*))re");
  std::map<std::string, std::string> frameworks;
  std::string name;
  std::string value;
  std::string source;
  for (re2::StringPiece rest(ompi_info); RE2::FindAndConsume(&rest, component, &name, &value);)
    frameworks[name] += ' ' + value;
  std::string text = lines_matching(ompi_info, of_build);
  for (re2::StringPiece rest(ompi_info); RE2::FindAndConsume(&rest, changed, &name, &value, &source);) {
    if (!name.starts_with("orte_")) text += fmt::format("{} = {}, from {}\n", name, value, source);
  }
  for (const auto& [framework, components] : frameworks)
    text += fmt::format("{}:{}\n", framework, components);
  return text;
}

std::string probe_text(const store::Probe& probe, const store::Node& node) {
  static const RE2 telling(
      R"(<(gpu |(driver|cuda|vbios)_version|product_(name|arch)|uuid|current_(mig|ecc)|)"
      R"(\w*(persistence|addressing|compute|virtualization)_mode>\w|gpu_(recovery|temp>)|)"
      R"((fb|bar1)_memory_usage|total|used>|volatile|aggregate|\w*uncorrectable|remapped_row_(pend|fail)))");
  if (probe.output.empty()) return "";
  if (probe.name == "kernel log") {
    return fmt::format("[the job started {:.0f} s after boot]\n{}",
                       (static_cast<double>(node.started) - static_cast<double>(node.booted)) / 1e9,
                       probe.output);
  }
  // Some 12 KB for each GPU, mostly of clocks.
  return probe.output.starts_with("<?xml") ? lines_matching(probe.output, telling) : probe.output;
}

std::string environment_text(const Focus& focus) {
  std::string text;
  for (const auto& [name, fact] : focus.facts()) {
    if (name.starts_with("env.") && !is_bookkeeping(name))
      text += fmt::format("{}={}\n", name.substr(4), to_string(fact.value));
  }
  return text;
}

std::string libraries_text(const Process& process, const store::Record& record) {
  if (!process.memory) return "";
  static const RE2 telling(
      R"(^lib(mpi|open-|pmi|uc[cmpst]|fabric|cu|nccl|nvshmem|gdr|ibverbs|psm|pami|hcoll|c\.so|c-))");
  std::map<std::string, std::string> build_ids;
  for (const store::Module& module : record.modules) build_ids[module.path] = module.build_id;
  std::set<std::string> paths;
  for (const Frame& frame : process.frames()) paths.insert(frame.module);
  for (const Mapping& mapping : process.memory->mappings) {
    if (RE2::PartialMatch(file_name(mapping.path), telling)) paths.insert(mapping.path);
  }
  paths.erase("");
  std::string text;
  for (const std::string& path : paths) text += path + worded("  ", build_ids[path]) + '\n';
  return text;
}

std::string threads_text(const Process& process) {
  std::string text;
  for (const Thread& thread : process.other_threads)
    text += fmt::format("Thread {} ({})\n{}", thread.tid, thread.name,
                        thread.stack ? stack_text(*thread.stack) : "");
  return text;
}

// From shortly before the first evidence in it, or else its end.
std::string output_text(const Log& log, const Diagnosis& diagnosis) {
  constexpr std::uint64_t kBefore = 20;
  constexpr std::uint64_t kLines = 150;
  std::uint64_t first = std::max<std::uint64_t>(std::ranges::count(log.text, '\n'), kLines) - kLines;
  if (!diagnosis.findings.empty()) {
    for (const auto& [text, origin, label] : diagnosis.findings[0].evidence) {
      if (origin.source && diagnosis.job.sources.at(*origin.source) == log.name)
        first = std::min(first, std::max(origin.line, kBefore) - kBefore);
    }
  }
  std::size_t start = 0;
  for (std::uint64_t line = 0; line < first; ++line) start = log.text.find('\n', start) + 1;
  return (first > 0 ? fmt::format("[from line {}]\n", first + 1) : "") +
         clipped(log.text.substr(start), 16000);
}

}  // namespace

std::vector<Particular> listings_of(const Report& report) {
  const Focus focus(report);
  std::vector<Particular> all;
  const std::string whose = focus.process ? " of " + process_text(*focus.process) : "";
  if (focus.process) {
    all.push_back({"Latest MPI calls and requests" + whose, calls_text(*focus.process)});
    all.push_back({"History of the buffer", allocation_text(*focus.process)});
    all.push_back({"CUDA activity" + whose, cuda_text(*focus.process, kernels_text(focus))});
  }
  all.push_back({"Environment", environment_text(focus)});
  if (focus.process)
    all.push_back({"Libraries and their build IDs", libraries_text(*focus.process, focus.record)});
  all.push_back(
      {"ompi_info (build, components and changed parameters)", build_text(focus.probe("ompi_info", true))});
  for (const Log& log : report.material.logs) all.push_back({log.name, output_text(log, report.diagnosis)});
  for (const store::Probe& probe : focus.record.probes) {
    if (probe.node == focus.node->id && probe.name != "ompi_info" && probe.name != "libraries" &&
        !probe.name.ends_with(" at start"))
      all.push_back({fmt::format("{} on {}", probe.name, focus.node->host), probe_text(probe, *focus.node)});
  }
  if (focus.program) all.push_back({"Resource limits", focus.program->limits});
  if (focus.process) all.push_back({"Other threads" + whose, threads_text(*focus.process)});
  std::erase_if(all, [](const Particular& item) { return item.text.empty(); });
  return all;
}

bool is_bookkeeping(const std::string& fact) {
  static const RE2 bookkeeping(
      R"(env\.(OMPI_MCA_(orte_|ess|initial_wdir|shmem_RUNTIME|pmix$)|PMIX?_|HYDI_|NVIDIA_REQUIRE_|)"
      R"(OMPI_(APP_CTX|ARGV|COMMAND|COMM_WORLD|FILE_LOCATION|FIRST_RANKS|NUM_APP|UNIVERSE)).*)");
  return RE2::FullMatch(fact, bookkeeping);
}

}  // namespace inquest
