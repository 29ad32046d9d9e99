#include "analyzer/report/json.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "analyzer/diagnose/facts/layers.h"
#include "analyzer/report/phrases.h"

namespace inquest {
namespace {

using Json = nlohmann::ordered_json;

// A flood of requests would bury the few buffers that matter, which come first.
constexpr std::size_t kBuffersPerRank = 64;

template <typename Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

Json or_null(std::string_view text) {
  return text.empty() ? Json() : Json(text);
}

Json hex(std::optional<std::uint64_t> address) {
  return address ? Json(fmt::format("{:#x}", *address)) : Json();
}

template <typename Range, typename Convert>
Json list(const Range& items, Convert convert) {
  Json array = Json::array();
  for (const auto& item : items) array.push_back(convert(item));
  return array;
}

Json frame_json(const Frame& frame) {
  return {{"function", or_null(frame.function)},
          {"file", or_null(frame.file)},
          {"line", frame.line > 0 ? Json(frame.line) : Json()},
          {"module", or_null(file_name(frame.module))},
          {"offset", hex(frame.offset)},
          {"build_id", or_null(frame.build_id)},
          {"path", or_null(frame.module)},
          {"inlined", frame.inlined}};
}

Json site_json(const SharedStack& stack) {
  const Frame* own = caller_frame(stack);
  return own ? frame_json(*own) : Json();
}

Json buffer_json(const Buffer& buffer, const Process& process) {
  constexpr std::array progress = {"in-call", "awaited", "open", "inactive", "finished"};
  const auto& allocation = buffer.place.allocation;
  return {{"rank", or_null(process.id.rank)},
          {"call", buffer.call},
          {"bytes", or_null(buffer.bytes)},
          {"location", to_string(buffer.place.location)},
          {"freed", buffer.place.freed},
          {"holds_fault", buffer.holds_fault},
          {"overrun", or_null(buffer.overrun)},
          {"use", buffer.transfer.receives ? "receive" : "send"},
          {"progress", progress.at(static_cast<std::size_t>(buffer.progress))},
          {"address", hex(buffer.address)},
          {"extent", buffer.span ? Json(buffer.span->size()) : Json()},
          {"count", or_null(buffer.count)},
          {"datatype", or_null(buffer.datatype)},
          {"peer", or_null(buffer.transfer.peer)},
          {"tag", or_null(buffer.transfer.tag)},
          {"communicator", or_null(buffer.communicator)},
          {"site", site_json(buffer.site)},
          {"allocation", !allocation ? Json()
                                     : Json{{"address", hex(allocation->span.begin)},
                                            {"bytes", allocation->span.size()},
                                            {"gpu", or_null(allocation->device)},
                                            {"call", or_null(allocation->call)},
                                            {"site", site_json(allocation->allocated_at)},
                                            {"freed_at", site_json(allocation->freed_at)}}}};
}

Json thread_json(const Thread& thread) {
  return {{"tid", thread.tid},
          {"name", or_null(thread.name)},
          {"frames", thread.stack ? list(*thread.stack, frame_json) : Json::array()}};
}

Json group_json(const Group& group, const Diagnosis& diagnosis) {
  const Process& first = diagnosis.first_of(group);
  Json processes = Json::array();
  Json buffers = Json::array();
  for (const std::size_t index : group.processes) {
    const Process& process = diagnosis.job.processes[index];
    processes.push_back({{"host", or_null(process.id.host)},
                         {"pid", or_null(process.id.pid)},
                         {"rank", or_null(process.id.rank)},
                         {"waits_for", process.activity ? diagnosis.ranks_of(process.activity->waits_for)
                                                        : std::vector<int>()}});
    if (!process.memory) continue;
    const std::span all(process.memory->buffers);
    for (const Buffer& buffer : all.first(std::min(all.size(), kBuffersPerRank))) {
      buffers.push_back(buffer_json(buffer, process));
    }
  }
  return {{"state", to_string(first.state)},
          {"signal", or_null(first.signal)},
          {"exit_status", or_null(first.exit_status)},
          {"fault_address", hex(first.fault_address)},
          {"count", group.processes.size()},
          {"ranks", diagnosis.ranks_of(group.processes)},
          {"processes", std::move(processes)},
          {"frames", list(first.frames(), frame_json)},
          {"other_threads", list(first.other_threads, thread_json)},
          {"buffers", std::move(buffers)}};
}

Json finding_json(const Finding& finding, const Diagnosis& diagnosis) {
  const auto evidence_json = [&](const Evidence& evidence) {
    const auto& [source, line] = evidence.origin;
    return Json{{"text", evidence.label.empty() ? evidence.text : evidence.label + ": " + evidence.text},
                {"file", source ? Json(diagnosis.job.sources.at(*source)) : Json()},
                {"line", line > 0 ? Json(line) : Json()}};
  };
  const auto fix_json = [](const Fix& fix) {
    return Json{{"text", fix.text},
                {"command", or_null(fix.command)},
                {"who", to_string(fix.who)},
                {"tried", fix.tried}};
  };
  return {{"signature", finding.signature->id},
          {"cause", finding.signature->cause},
          {"role", to_string(finding.role)},
          {"confidence", to_string(finding.confidence)},
          {"title", finding.title},
          {"explain", finding.signature->explain},
          {"not_proven", finding.signature->not_proven},
          {"ranks", diagnosis.ranks_of(finding.processes)},
          {"evidence", list(finding.evidence, evidence_json)},
          {"fixes", list(finding.fixes, fix_json)}};
}

Json nodes_json(const Diagnosis& diagnosis) {
  const Census& census = diagnosis.census;
  Json nodes = {{"reported", census.reported}, {"expected", or_null(census.expected)}};
  if (!census.matters()) return nodes;
  nodes["silent"] = census.silent;
  nodes["silent_ranks"] = census.silent_ranks;
  nodes["odd"] = list(diagnosis.odd_nodes, [](const Oddity& oddity) {
    return Json{{"hosts", oddity.hosts},
                {"trait", oddity.trait},
                {"value", oddity.value},
                {"usual", oddity.usual},
                {"usual_nodes", oddity.usual_nodes},
                {"has_first_failure", oddity.has_first_failure}};
  });
  return nodes;
}

// As the first failure saw them.
Json facts_json(const Diagnosis& diagnosis) {
  Json all = Json::object();
  const auto add = [&](const Facts& facts) {
    for (const auto& [name, fact] : facts.all()) {
      all[name] = std::visit([](const auto& value) { return Json(value); }, fact.value);
    }
  };
  add(diagnosis.job.facts);
  if (diagnosis.groups.empty()) return all;
  const Process& first = diagnosis.first_of(diagnosis.groups[0]);
  for (const Node& node : diagnosis.job.nodes) {
    if (node.host == first.id.host) add(node.facts);
  }
  add(first.facts);
  return all;
}

}  // namespace

std::string to_json(const Diagnosis& diagnosis) {
  const auto finding = [&](const Finding& item) { return finding_json(item, diagnosis); };
  const auto question = [](const Question& item) {
    return Json{{"text", item.text}, {"command", or_null(item.command)}};
  };
  const auto related = [](const Signature* item) {
    return Json{{"signature", item->id}, {"title", item->title}};
  };
  const Json root = {
      {"schema", 1},
      {"fingerprint", diagnosis.fingerprint},
      {"headline", headline(diagnosis)},
      {"nodes", nodes_json(diagnosis)},
      {"findings", list(diagnosis.findings, finding)},
      {"harmless", list(diagnosis.harmless, finding)},
      {"related", list(diagnosis.related, related)},
      {"ask_for", list(diagnosis.ask_for, question)},
      {"groups", list(diagnosis.groups, [&](const Group& group) { return group_json(group, diagnosis); })},
      {"facts", facts_json(diagnosis)},
      {"warnings", diagnosis.job.warnings}};
  // ASCII only, so that no control character of a log reaches a terminal.
  return root.dump(2, ' ', true, Json::error_handler_t::replace) + '\n';
}

}  // namespace inquest
