#include "analyzer/report/redact/redact.h"

#include <re2/re2.h>

#include <set>
#include <sstream>
#include <utility>

#include "analyzer/diagnose/facts/layers.h"

namespace inquest {
namespace {

// Some compilers name a lambda for its source file.
bool holds_path(const std::string& function) {
  return function.find('/') != std::string::npos;
}

// The kernel's log also tells what other users have run on the node.
void hide_other_programs(store::Record& record) {
  static const RE2 about(R"((?:pid=|Killed process )(\d+))");
  static const RE2 program(R"((name=|task=|process \d+ \()[^,)]+)");
  std::set<std::pair<store::Integer, store::Integer>> own;
  for (const store::Process& process : record.processes) own.emplace(process.node, process.pid);
  for (store::Probe& probe : record.probes) {
    if (probe.name != "kernel log") continue;
    std::istringstream lines(std::exchange(probe.output, ""));
    for (std::string line; std::getline(lines, line);) {
      if (store::Integer pid = 0; RE2::PartialMatch(line, about, &pid) && !own.contains({probe.node, pid}))
        RE2::GlobalReplace(&line, program, R"(\1other)");
      probe.output += line + '\n';
    }
  }
}

// With `keep` unset the redactor only learns.
class Pass {
 public:
  Pass(Redactor& redactor, bool keep) : redactor_(redactor), keep_(keep) {}

  void over(Material& material) {
    store::Record& record = material.record;
    // Hosts first, so that they are numbered in order; programs before the launch lines that name them.
    for (store::Node& node : record.nodes) set(node.host, redactor_.host(node.host));
    for (store::Module& module : record.modules) file(module.path);
    for (store::Program& program : record.programs) column(program.command);
    std::apply([&](auto&... tables) { (table(tables), ...); }, store::Record::tables(record));
    for (Log& log : material.logs) column(log.text);
    for (std::string& warning : material.warnings) column(warning);
  }

 private:
  template <typename Value>
  void set(Value& value, Value redacted) const {
    if (keep_) value = std::move(redacted);
  }

  void file(std::string& path) { set(path, redactor_.file(path)); }

  void function(store::MaybeText& name) {
    if (name && holds_path(*name)) column(name);
  }

  void column(std::string& text) { set(text, redactor_.text(text)); }
  void column(store::Words& words) { set(words, redactor_.command(words)); }
  void column(store::MaybeText& text) {
    if (text) column(*text);
  }
  void column(store::Integer& /*number*/) {}
  void column(store::MaybeInteger& /*number*/) {}
  void column(store::Numbers& /*numbers*/) {}

  // Every column, so that one that is added later is covered too.
  template <typename Row>
  void row(Row& row) {
    std::apply([&](auto&... values) { (column(values), ...); }, Row::columns(row));
  }
  void row(store::Variable& row) {
    set(row.value, redactor_.variable(row.name, row.value));
    column(row.name);
  }
  void row(store::Region& row) { file(row.path); }
  void row(store::Module& row) { column(row.problem); }
  void row(store::Launch& row) { function(row.kernel); }
  void row(store::Frame& row) {
    function(row.function);
    if (row.file) file(*row.file);
  }

  template <typename Row>
  void table(std::vector<Row>& rows) {
    for (Row& each : rows) row(each);
  }

  Redactor& redactor_;
  bool keep_;
};

}  // namespace

void redact(Material& material, const Case& original, Redactor& redactor) {
  for (const store::Module& module : material.record.modules) redactor.common(file_name(module.path));
  std::set<const Stack*> seen;
  for (const Process& process : original.processes) {
    redactor.host(process.id.host);
    if (!seen.insert(process.stack.get()).second) continue;
    for (const Frame& frame : process.frames()) {
      if (!holds_path(frame.function)) redactor.spare(frame.function);
      redactor.common(file_name(frame.module));
      redactor.common(file_name(frame.file));
    }
  }
  hide_other_programs(material.record);
  Pass(redactor, false).over(material);
  redactor.finish_learning();
  Pass(redactor, true).over(material);
}

void redact_frames(Case& job, Redactor& redactor) {
  const auto rewrite = [&](SharedStack& shared) {
    if (!shared) return;
    Stack stack = *shared;
    for (Frame& frame : stack) {
      frame.file = redactor.file(frame.file);
      frame.module = redactor.file(frame.module);
    }
    shared = std::make_shared<const Stack>(std::move(stack));
  };
  for (Process& process : job.processes) {
    rewrite(process.stack);
    for (Thread& thread : process.other_threads) rewrite(thread.stack);
  }
  for (std::string& warning : job.warnings) warning = redactor.text(warning);
}

}  // namespace inquest
