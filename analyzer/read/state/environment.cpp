// The output of env and printenv, and the export, setenv and unset lines of a job script.

#include <re2/re2.h>

#include "analyzer/read/state/dialect.h"
#include "analyzer/read/state/mpi_identity.h"
#include "analyzer/read/state/shell_text.h"
#include "analyzer/read/state/variables.h"

namespace inquest::state {
namespace {

class Environment final : public Dialect {
 public:
  using Dialect::Dialect;

  [[nodiscard]] std::vector<std::string_view> triggers() const override {
    return {variable_prefixes().begin(), variable_prefixes().end()};
  }

  bool read(const Line& line) override {
    static const LazyRE2 statement = {R"((?:(?:.*?[$%>]|\++) ?)?(export|declare -x|setenv|unset) +(.*))"};
    std::string verb;
    std::string rest;
    if (RE2::FullMatch(line.text, *statement, &verb, &rest)) {
      advised_ = follows_advice(line) || (advised_ && line.previous == last_);
      last_ = line.text;
      if (!advised_) read_statement(verb, split_shell_text(rest), line.origin);
      // A launch may follow on the same line.
      return false;
    }
    // A dump has no quoting. A value with spaces is more likely a command that follows an assignment.
    const auto assignment = as_assignment(std::string(line.text));
    if (!assignment || follows_advice(line)) return false;
    const ShellText value = split_shell_text(assignment->second);
    if (value.words.size() > 1) return false;
    const bool quoted = !value.words.empty() && line.text.find_first_of("'\"") != std::string::npos;
    assign(assignment->first, quoted ? value.words[0] : assignment->second, line.origin);
    return true;
  }

 private:
  void read_statement(const std::string& verb, const ShellText& text, Origin origin) {
    if (verb == "setenv" && text.words.size() == 2) assign(text.words[0], text.words[1], origin);
    for (const std::string& word : text.words) {
      if (verb == "unset") assign(word, "", origin);
      if (const auto assignment = as_assignment(word)) assign(assignment->first, assignment->second, origin);
    }
  }

  // In NAME=/new:$NAME the old value is left out if it is unknown.
  void assign(const std::string& name, std::string value, Origin origin) {
    for (const std::string& reference : {"${" + name + '}', '$' + name}) {
      const std::string old = text_of(facts_, "env." + name);
      if (value.ends_with(':' + reference)) {
        value.replace(value.size() - reference.size() - 1, std::string::npos, old.empty() ? "" : ':' + old);
      } else if (value.starts_with(reference + ':')) {
        value.replace(0, reference.size() + 1, old.empty() ? "" : old + ':');
      }
    }
    note_variable(name, value, origin, facts_);
  }

  bool advised_ = false;  // the statements that end with `last_` follow advice
  std::string last_;
};

}  // namespace

std::unique_ptr<Dialect> environment_dialect(Facts& facts) {
  return std::make_unique<Environment>(facts);
}

}  // namespace inquest::state
