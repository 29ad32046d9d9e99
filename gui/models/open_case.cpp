#include "gui/models/open_case.h"

#include <algorithm>
#include <filesystem>

#include "analyzer/report/phrases.h"
#include "analyzer/report/shapes.h"
#include "analyzer/triage/entry.h"
#include "collector/store/record_file.h"

namespace inquest::gui {
namespace {

// The files of a bundle have names without a folder.
bool is_record(const std::string& source) {
  return source.ends_with(store::kExtension) ||
         (source.starts_with('/') && std::filesystem::is_regular_file(source) &&
          store::looks_like_database(source));
}

Marks marks_in(std::uint32_t source, const Diagnosis& diagnosis) {
  Marks marks;
  const auto mark = [&](const Origin& origin, const std::string& label, Tone tone) {
    if (origin.source == source && origin.line > 0)
      marks.try_emplace(static_cast<std::int64_t>(origin.line), Mark{shown(label), tone});
  };
  for (const Finding& finding : diagnosis.findings) {
    const bool best = &finding == diagnosis.findings.data();
    for (const Evidence& evidence : finding.evidence)
      mark(evidence.origin, best ? "evidence" : "also seen", best ? Tone::red : Tone::orange);
  }
  for (const Finding& finding : diagnosis.harmless) {
    for (const Evidence& evidence : finding.evidence) mark(evidence.origin, "harmless", Tone::green);
  }
  for (std::size_t index = 0; index < std::min(diagnosis.groups.size(), kMostMergedGroups); ++index) {
    const Process& first = diagnosis.first_of(diagnosis.groups[index]);
    if (first.state < State::waiting) mark(first.origin, std::string(to_string(first.state)), Tone::blue);
    mark(first.stack_origin, "stack", Tone::blue);
  }
  return marks;
}

// The name of the fact that a piece of evidence came with; empty if none did.
std::string fact_behind(const Evidence& evidence, const Facts& facts) {
  for (const auto& [name, fact] : facts.all()) {
    if (fact.evidence.text == evidence.text) return name;
  }
  return "";
}

bool in_family(std::string_view fact, std::initializer_list<std::string_view> families) {
  return std::ranges::any_of(families, [&](std::string_view family) { return fact.starts_with(family); });
}

// The frame that the evidence names first, or else the one that failed.
int frame_for(const Evidence& evidence, const Stack& stack) {
  auto frame =
      std::ranges::find_if(stack, [&](const Frame& each) { return place_of(each) == evidence.label; });
  if (frame == stack.end()) {
    frame = std::ranges::find_if(stack, [&](const Frame& each) {
      return !each.function.empty() && evidence.label == "stack" &&
             (evidence.text.starts_with(each.function) || evidence.text.ends_with(each.function));
    });
  }
  if (frame != stack.end()) return static_cast<int>(frame - stack.begin());
  return evidence.label.starts_with("SIG") ? 0 : -1;
}

}  // namespace

OpenCase OpenCase::read(const std::string& path, const Shared<Catalogue>& catalogue) {
  std::vector<std::string> inputs = inputs_of(path);
  Diagnosis diagnosis = diagnose(read_what_can_be(inputs, catalogue->line_patterns), *catalogue);
  return {path, catalogue, std::move(inputs), std::move(diagnosis)};
}

OpenCase::OpenCase(std::string from, Shared<Catalogue> with, std::vector<std::string> files, Diagnosis made)
    : path(std::move(from)),
      catalogue(std::move(with)),
      inputs(std::move(files)),
      diagnosis(std::move(made)),
      name(shown(file_name(path))),
      title(shown(headline(diagnosis))),
      group_of(diagnosis.job.processes.size()) {
  for (std::size_t group = 0; group < diagnosis.groups.size(); ++group) {
    for (const std::size_t member : diagnosis.groups[group].processes) group_of[member] = group;
  }
  if (!diagnosis.groups.empty()) first_process = diagnosis.groups[0].processes[0];
  if (!diagnosis.findings.empty() && !diagnosis.findings[0].processes.empty())
    first_process = diagnosis.findings[0].processes[0];
  for (std::uint32_t source = 0; source < diagnosis.job.sources.size(); ++source) {
    const std::string& file = diagnosis.job.sources[source];
    if (!is_record(file)) logs.push_back({source, shown(file_name(file)), marks_in(source, diagnosis)});
  }
}

Target OpenCase::target_of(const Evidence& evidence, const Finding& finding) const {
  using enum Target::Kind;
  if (evidence.origin.source && evidence.origin.line > 0)
    return {.kind = log_line, .origin = evidence.origin};
  if (finding.processes.empty()) return {};

  // The evidence is that of one process among those alike, which need not be the first.
  constexpr std::size_t kMostTried = 64;
  std::size_t index = finding.processes[0];
  std::string fact;
  for (std::size_t tried = 0; fact.empty() && tried < std::min(finding.processes.size(), kMostTried);
       ++tried) {
    fact = fact_behind(evidence, process(finding.processes[tried]).facts);
    if (!fact.empty()) index = finding.processes[tried];
  }
  const Process& owner = process(index);
  const auto node = std::ranges::find(diagnosis.job.nodes, owner.id.host, &Node::host);
  if (fact.empty() && node != diagnosis.job.nodes.end()) fact = fact_behind(evidence, node->facts);
  if (fact.empty()) fact = fact_behind(evidence, diagnosis.job.facts);

  const Fact* located = owner.facts.find("cuda.fault_located");
  if (located && located->evidence.text == evidence.text && owner.activity && owner.activity->kernel_fault)
    return {.kind = kernel, .process = index};
  if (owner.memory && in_family(fact, {"buffer.", "check.", "mpi.copy_errno"})) {
    const Buffer* blamed = blamed_buffer(owner);
    return {.kind = buffer,
            .process = index,
            .item = blamed ? static_cast<int>(blamed - owner.memory->buffers.data()) : -1};
  }
  if (owner.memory && in_family(fact, {"requests.", "growth.", "cuda."}))
    return {.kind = activity, .process = index};
  if (in_family(fact, {"env.", "gpu.", "job.", "network.", "nodes.", "nccl.", "ucx.", "mpi.gpu_", "mpi.v",
                       "mpi.library"}))
    return {.kind = system, .fact = fact};
  return {.kind = frame, .process = index, .item = frame_for(evidence, owner.frames())};
}

QString OpenCase::describe(std::size_t index) const {
  const Process& one = process(index);
  const std::string host = one.id.rank && !one.id.host.empty() ? " on " + one.id.host : "";
  return shown(capitalised(who(diagnosis, {index})) + host + ": " + how_it_ended(one));
}

}  // namespace inquest::gui
