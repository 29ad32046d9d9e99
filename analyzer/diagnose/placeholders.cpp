#include "analyzer/diagnose/placeholders.h"

#include <algorithm>
#include <limits>

#include "analyzer/diagnose/catalogue/template_text.h"

namespace inquest {
namespace {

// Another launcher's name can stand before these.
std::string arguments_of(const Launch& launch) {
  Command words;
  for (const Command& option : launch.options) words.insert(words.end(), option.begin(), option.end());
  words.insert(words.end(), launch.program.begin(), launch.program.end());
  return shell_join(words);
}

// What any launcher takes: the number of ranks, the program and its arguments.
std::string tasks_of(const Launch& launch) {
  if (launch.program.empty()) return "./your_program";
  const auto ranks = launch.ranks();
  return (ranks ? "-n " + std::to_string(*ranks) + ' ' : "") + shell_join(launch.program);
}

// The program as a file, for tools such as ldd that do not search PATH.
std::string binary_of(const Scope& scope) {
  const Fact* program = scope.fact("job.program");
  const std::string name = program ? to_string(program->value) : "./your_program";
  return name.find('/') != std::string::npos ? shell_quote(name)
                                             : "\"$(command -v " + shell_quote(name) + ")\"";
}

// Inside a signature's own quotes, those around a value would undo them and set the value loose.
bool is_safe_after(const std::string& command, const std::string& value) {
  static const RE2 unquoted(R"re((?s)(?:[^'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")*)re");
  return value.find('\'') == std::string::npos || RE2::FullMatch(command, unquoted);
}

std::optional<std::string> value_of(const std::string& name, const Match& match, Quoting quoting) {
  const Scope& scope = *match.scope;
  const Command& command = command_of(scope.job());
  if (name == "job.command") return command.empty() ? "mpirun ./your_program" : shell_line(command);
  if (name == "job.args") return command.empty() ? "./your_program" : arguments_of(Launch(command));
  if (name == "job.binary") return binary_of(scope);
  if (name == "job.tasks") return tasks_of(Launch(command));

  std::string value;
  if (const auto captured = match.proof.captures.find(name); captured != match.proof.captures.end()) {
    value = captured->second;
  } else if (name == "host" && match.proof.own) {
    value = scope.process()->id.host;
  } else if (const Fact* fact = find_fact_kind(name) ? scope.fact(name) : nullptr) {
    value = to_string(fact->value);
    if (quoting == Quoting::prose) value = std::string(find_fact_kind(name)->label_of(value));
  }
  if (value.empty()) return std::nullopt;
  return quoting == Quoting::shell ? shell_quote(value) : value;
}

}  // namespace

std::string fill_in(const std::string& text, const Match& match, Quoting quoting) {
  return expand(text, [&](const Placeholder& placeholder, const std::string& so_far) {
    const auto value = value_of(placeholder.name, match, quoting);
    if (value && (quoting == Quoting::prose || is_safe_after(so_far, *value))) return *value;
    return placeholder.other.value_or(quoting == Quoting::shell ? "UNKNOWN" : "unknown");
  });
}

const Command& command_of(const Case& job) {
  static const Command none;
  // A ticket often ends with the smaller run that works.
  const auto failed = std::ranges::count_if(job.processes, [&](const Process& process) {
    return process.state <= State::aborted && process.run == job.processes.back().run;
  });
  const auto large_enough =
      std::find_if(job.commands.rbegin(), job.commands.rend(), [&](const Command& command) {
        return Launch(command).ranks().value_or(std::numeric_limits<int>::max()) >= failed;
      });
  return large_enough != job.commands.rend() ? *large_enough
         : job.commands.empty()              ? none
                                             : job.commands.back();
}

}  // namespace inquest
