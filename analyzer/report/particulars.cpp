#include "analyzer/report/particulars.h"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <set>
#include <sstream>

#include "analyzer/case/fact_kinds.h"
#include "analyzer/case/launch.h"
#include "analyzer/diagnose/facts/layers.h"
#include "analyzer/diagnose/facts/wording.h"
#include "analyzer/read/record/stacks.h"
#include "analyzer/report/phrases.h"
#include "collector/store/by_id.h"

namespace inquest {
namespace {

std::string joined(std::vector<std::string> parts, std::string_view separator = ", ") {
  std::erase(parts, "");
  return fmt::to_string(fmt::join(parts, separator));
}

// Empty if the value is.
std::string worded(std::string_view before, const std::string& value, std::string_view after = "") {
  return value.empty() ? "" : fmt::format("{}{}{}", before, value, after);
}

std::string captured(const std::string& text, const RE2& pattern) {
  std::string value;
  RE2::PartialMatch(text, pattern, &value);
  return value;
}

std::string lines_matching(const std::string& text, const RE2& pattern) {
  std::string kept;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    if (RE2::PartialMatch(line, pattern)) kept += line + '\n';
  }
  return kept;
}

// The job as its first failure saw it.
class Focus {
 public:
  explicit Focus(const Report& report) : job(report.diagnosis.job), record(report.material.record) {
    if (!report.diagnosis.groups.empty()) process = &report.diagnosis.first_of(report.diagnosis.groups[0]);
    for (const store::Node& each : record.nodes) {
      if (!node || (process && node->host != process->id.host && each.host == process->id.host)) node = &each;
    }
    for (const store::Process& each : record.processes) {
      if (process && node && each.node == node->id && each.pid == process->id.pid) row = &each;
    }
    if (row) program = store::ById(record.programs).find(row->program);
    if (process) facts_.insert(process->facts.all().begin(), process->facts.all().end());
    for (const Node& each : job.nodes) {
      if (node && each.host == node->host) facts_.insert(each.facts.all().begin(), each.facts.all().end());
    }
    facts_.insert(job.facts.all().begin(), job.facts.all().end());
  }

  [[nodiscard]] const Facts::Map& facts() const { return facts_; }

  // For a flag, its clause.
  [[nodiscard]] std::string fact(std::string_view name) const {
    const auto found = facts_.find(name);
    if (found == facts_.end()) return "";
    const FactKind& kind = *find_fact_kind(name);
    if (const bool* flag = std::get_if<bool>(&found->second.value))
      return fmt::format(fmt::runtime(kind.meaning), *flag ? "" : "not ");
    return std::string(kind.label_of(to_string(found->second.value)));
  }

  // From another node, if only that one has it in full.
  [[nodiscard]] std::string probe(std::string_view name, bool from_any_node = false) const {
    const std::string* best = nullptr;
    for (const store::Probe& probe : record.probes) {
      if (probe.name != name || probe.outcome != "ok" || (!from_any_node && probe.node != node->id)) continue;
      if (!best || probe.output.size() > best->size()) best = &probe.output;
    }
    return best ? *best : "";
  }

  const Case& job;
  const store::Record& record;
  const Process* process = nullptr;
  const store::Node* node = nullptr;
  const store::Process* row = nullptr;
  const store::Program* program = nullptr;

 private:
  Facts::Map facts_;
};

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
  std::set<std::uint64_t> listed;
  for (const Buffer& buffer : process.memory->buffers) {
    // A non-blocking call is there twice: as a request, and as a call that has returned.
    if (!listed.insert(buffer.address).second && buffer.progress == Progress::finished) continue;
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

std::string_view progress_text(Progress progress) {
  constexpr std::array kWords = {"in progress", "awaited", "open", "inactive", "returned"};
  return kWords.at(static_cast<std::size_t>(progress));
}

const Buffer* blamed_buffer(const Process& process) {
  if (!process.memory || !process.facts.find("buffer.touched")) return nullptr;
  const auto guilt = [](const Buffer& buffer) {
    if (!is_active(buffer.progress) || !buffer.span || buffer.span->end <= buffer.span->begin) return 0;
    if (buffer.holds_fault) return 3;
    if (buffer.place.freed || buffer.overrun == true) return 2;
    return buffer.place.location == Location::device ? 1 : 0;
  };
  const auto worst = std::ranges::max_element(process.memory->buffers, {}, guilt);
  return worst != process.memory->buffers.end() && guilt(*worst) > 0 ? &*worst : nullptr;
}

std::string location_of(const Frame& frame) {
  std::string module(file_name(frame.module));
  if (frame.offset) module += fmt::format("{}{:#x}", module.empty() ? "" : "+", *frame.offset);
  return joined({frame.file.empty() || frame.line <= 0 ? "" : "at " + place_of(frame),
                 worded("(", joined({module, frame.inlined ? "inlined" : ""}), ")")},
                " ");
}

std::string stack_text(const Stack& stack) {
  std::string text;
  for (std::size_t depth = 0; const Frame& frame : stack)
    text += fmt::format("#{:<3} {} {}\n", depth++, frame.function.empty() ? "??" : frame.function,
                        location_of(frame));
  return text;
}

std::string clipped(const std::string& text, std::size_t bytes) {
  if (text.size() <= bytes) return text;
  std::size_t end = text.rfind('\n', bytes);
  if (end == std::string::npos || end < bytes / 2) end = bytes;
  const auto rest = std::count(text.begin() + static_cast<std::ptrdiff_t>(end), text.end() - 1, '\n');
  return text.substr(0, end) + (rest == 0 ? "…" : fmt::format("\n[{} more lines]\n", rest));
}

}  // namespace inquest
