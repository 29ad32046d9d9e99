#include "analyzer/report/json.h"

#include <fmt/format.h>

#include <span>
#include <unordered_map>

#include "analyzer/diagnose/facts/layers.h"
#include "analyzer/report/json_writer.h"
#include "analyzer/report/phrases.h"

namespace inquest {
namespace {

// A flood of requests would bury the few buffers that matter, which come first.
constexpr std::size_t kBuffersPerRank = 64;

template <typename Value>
std::optional<Value> only_if(bool known, Value value) {
  return known ? std::optional(value) : std::nullopt;
}

std::optional<std::string_view> unless_empty(std::string_view text) {
  return only_if(!text.empty(), text);
}

std::optional<std::string> hex(std::optional<std::uint64_t> address) {
  return address ? std::optional(fmt::format("{:#x}", *address)) : std::nullopt;
}

class Document : public JsonWriter {
 public:
  Document(const Diagnosis& diagnosis, Take take) : JsonWriter(std::move(take)), diagnosis_(diagnosis) {
    object([&] {
      field("schema", 1);
      field("fingerprint", diagnosis.fingerprint);
      field("headline", headline(diagnosis));
      key("nodes").object([&] { nodes(); });
      objects("findings", diagnosis.findings);
      objects("harmless", diagnosis.harmless);
      objects("related", diagnosis.related);
      objects("ask_for", diagnosis.ask_for);
      objects("groups", diagnosis.groups);
      key("facts").object([&] { facts(); });
      field("warnings", diagnosis.job.warnings);
    });
  }

 private:
  struct OwnedBuffer {
    const Buffer* buffer;
    const Process* owner;
  };

  template <typename Items>
  void objects(std::string_view name, const Items& items) {
    key(name).list(items, [this](const auto& item) { object([&] { fields(item); }); });
  }

  template <typename Item>
  void object_or_null(std::string_view name, const Item* item) {
    key(name);
    item ? object([&] { fields(*item); }) : null();
  }

  void site(std::string_view name, const SharedStack& stack) {
    const auto [caller, is_new] = callers_.try_emplace(stack.get());
    if (is_new) caller->second = caller_frame(stack);
    object_or_null(name, caller->second);
  }

  void fields(const Frame& frame) {
    field("function", unless_empty(frame.function));
    field("file", unless_empty(frame.file));
    field("line", only_if(frame.line > 0, frame.line));
    field("module", unless_empty(file_name(frame.module)));
    field("offset", hex(frame.offset));
    field("build_id", unless_empty(frame.build_id));
    field("path", unless_empty(frame.module));
    field("inlined", frame.inlined);
  }

  void fields(const Allocation& allocation) {
    field("address", hex(allocation.span.begin));
    field("bytes", allocation.span.size());
    field("gpu", allocation.device);
    field("call", unless_empty(allocation.call));
    site("site", allocation.allocated_at);
    site("freed_at", allocation.freed_at);
  }

  void fields(OwnedBuffer owned) {
    constexpr std::array progress = {"in-call", "awaited", "open", "inactive", "finished"};
    const Buffer& buffer = *owned.buffer;
    field("rank", owned.owner->id.rank);
    field("call", buffer.call);
    field("bytes", buffer.bytes);
    field("location", to_string(buffer.place.location));
    field("freed", buffer.place.freed);
    field("holds_fault", buffer.holds_fault);
    field("overrun", buffer.overrun);
    field("use", buffer.transfer.receives ? "receive" : "send");
    field("progress", progress.at(static_cast<std::size_t>(buffer.progress)));
    field("address", hex(buffer.address));
    field("extent", buffer.span ? std::optional(buffer.span->size()) : std::nullopt);
    field("count", buffer.count);
    field("datatype", unless_empty(buffer.datatype));
    field("peer", buffer.transfer.peer);
    field("tag", buffer.transfer.tag);
    field("communicator", unless_empty(buffer.communicator));
    site("site", buffer.site);
    object_or_null("allocation", buffer.place.allocation ? &*buffer.place.allocation : nullptr);
  }

  void fields(const Thread& thread) {
    field("tid", thread.tid);
    field("name", unless_empty(thread.name));
    objects("frames", thread.stack ? *thread.stack : Stack());
  }

  void fields(const Process* process) {
    field("host", unless_empty(process->id.host));
    field("pid", process->id.pid);
    field("rank", process->id.rank);
    field("waits_for",
          process->activity ? diagnosis_.ranks_of(process->activity->waits_for) : std::vector<int>());
  }

  void fields(const Group& group) {
    const Process& first = diagnosis_.first_of(group);
    std::vector<const Process*> processes;
    std::vector<OwnedBuffer> buffers;
    for (const std::size_t index : group.processes) {
      const Process* process = processes.emplace_back(&diagnosis_.job.processes[index]);
      if (!process->memory) continue;
      const std::span all(process->memory->buffers);
      for (const Buffer& buffer : all.first(std::min(all.size(), kBuffersPerRank)))
        buffers.push_back({&buffer, process});
    }
    field("state", to_string(first.state));
    field("signal", first.signal);
    field("exit_status", first.exit_status);
    field("fault_address", hex(first.fault_address));
    field("count", group.processes.size());
    field("ranks", diagnosis_.ranks_of(group.processes));
    objects("processes", processes);
    objects("frames", first.frames());
    objects("other_threads", first.other_threads);
    objects("buffers", buffers);
  }

  void fields(const Evidence& evidence) {
    const auto& [source, line] = evidence.origin;
    field("text", evidence.label.empty() ? evidence.text : evidence.label + ": " + evidence.text);
    field("file", source ? std::optional(diagnosis_.job.sources.at(*source)) : std::nullopt);
    field("line", only_if(line > 0, line));
  }

  void fields(const Fix& fix) {
    field("text", fix.text);
    field("command", unless_empty(fix.command));
    field("who", to_string(fix.who));
    field("tried", fix.tried);
  }

  void fields(const Finding& finding) {
    field("signature", finding.signature->id);
    field("cause", finding.signature->cause);
    field("role", to_string(finding.role));
    field("confidence", to_string(finding.confidence));
    field("title", finding.title);
    field("explain", finding.signature->explain);
    field("not_proven", finding.signature->not_proven);
    field("ranks", diagnosis_.ranks_of(finding.processes));
    objects("evidence", finding.evidence);
    objects("fixes", finding.fixes);
  }

  void fields(const Signature* related) {
    field("signature", related->id);
    field("title", related->title);
  }

  void fields(const Question& question) {
    field("text", question.text);
    field("command", unless_empty(question.command));
  }

  void fields(const Oddity& oddity) {
    field("hosts", oddity.hosts);
    field("trait", oddity.trait);
    field("value", oddity.value);
    field("usual", oddity.usual);
    field("usual_nodes", oddity.usual_nodes);
    field("has_first_failure", oddity.has_first_failure);
  }

  void nodes() {
    const Census& census = diagnosis_.census;
    field("reported", census.reported);
    field("expected", census.expected);
    if (!census.matters()) return;
    field("silent", census.silent);
    field("silent_ranks", census.silent_ranks);
    objects("odd", diagnosis_.odd_nodes);
  }

  // As the first failure saw them.
  void facts() {
    std::map<std::string_view, const FactValue*> all;
    const auto add = [&](const Facts& facts) {
      for (const auto& [name, fact] : facts.all()) all[name] = &fact.value;
    };
    add(diagnosis_.job.facts);
    if (!diagnosis_.groups.empty()) {
      const Process& first = diagnosis_.first_of(diagnosis_.groups[0]);
      for (const Node& node : diagnosis_.job.nodes) {
        if (node.host == first.id.host) add(node.facts);
      }
      add(first.facts);
    }
    for (const auto& [name, held] : all) {
      key(name);
      std::visit([this](const auto& each) { value(each); }, *held);
    }
  }

  const Diagnosis& diagnosis_;
  std::unordered_map<const Stack*, const Frame*> callers_;
};

}  // namespace

void write_json(const Diagnosis& diagnosis, const std::function<void(std::string_view)>& take) {
  Document(diagnosis, take).finish();
}

std::string to_json(const Diagnosis& diagnosis) {
  std::string text;
  write_json(diagnosis, [&](std::string_view piece) { text += piece; });
  return text;
}

}  // namespace inquest
