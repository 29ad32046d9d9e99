#include "analyzer/diagnose/placeholders.h"

namespace inquest {
namespace {

std::optional<std::string> value_of(const std::string& name, const Match& match, Quoting quoting) {
  const Scope& scope = *match.scope;
  const std::span<const std::string> command = command_of(scope.job());
  if (name == "job.command") return command.empty() ? "mpirun ./your_program" : shell_join(command);
  if (name == "job.args") return command.empty() ? "./your_program" : shell_join(command.subspan(1));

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
  static const RE2 next(R"((?s)(.*?)(\$?\{([a-z][\w.]*)(?:\|([^{}]*))?\}))");
  std::string filled;
  re2::StringPiece rest(text);
  std::string before;
  std::string whole;
  std::string name;
  re2::StringPiece other;
  while (RE2::Consume(&rest, next, &before, &whole, &name, &other)) {
    const std::string unknown = other.data()                ? std::string(other)
                                : quoting == Quoting::shell ? "UNKNOWN"
                                                            : "unknown";
    filled += before + (whole.starts_with('$') ? whole : value_of(name, match, quoting).value_or(unknown));
  }
  return filled + std::string(rest);
}

const Command& command_of(const Case& job) {
  static const Command none;
  return job.commands.empty() ? none : job.commands.back();
}

}  // namespace inquest
