#include "analyzer/diagnose/catalogue/signature_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <span>

#include "analyzer/diagnose/catalogue/template_text.h"

namespace inquest {
namespace {

using syntax::Kind;
using syntax::Value;

constexpr int kFormat = 1;

[[noreturn]] void fail(Value node, const std::string& why) {
  throw syntax::Error(node.line(), why);
}

// A value, or each value of a list.
std::vector<Value> each(std::optional<Value> node) {
  if (!node) return {};
  if (!node->is(Kind::array)) return {*node};
  std::vector<Value> nodes;
  for (const Value item : *node) nodes.push_back(item);
  return nodes;
}

std::string text_of(Value node) {
  if (!node.is(Kind::string)) fail(node, "a string is expected here");
  return std::string(node.text());
}

std::int64_t integer_or(Value node, std::int64_t otherwise) {
  return node.is(Kind::integer) ? node.number() : otherwise;
}

Value table_of(Value node) {
  if (!node.is(Kind::table)) fail(node, "a table is expected here");
  return node;
}

std::vector<FactValue> values_of(Value list) {
  std::vector<FactValue> values;
  for (const Value node : each(list)) {
    if (node.is(Kind::boolean)) {
      values.emplace_back(node.number() != 0);
    } else if (node.is(Kind::integer)) {
      values.emplace_back(node.number());
    } else {
      values.emplace_back(text_of(node));
    }
  }
  return values;
}

// TOML reads `fault.location = …` as nested tables; this gives the dotted names back. A visitor's
// std::logic_error becomes an error at the value's line.
void visit_dotted(Value table, const std::string& prefix,
                  const std::function<void(const std::string&, Value)>& visit) {
  for (const Value node : table) {
    const std::string name = prefix + std::string(node.key());
    if (node.is(Kind::table)) {
      visit_dotted(node, name + ".", visit);
      continue;
    }
    try {
      visit(name, node);
    } catch (const std::logic_error& error) {
      fail(node, error.what());
    }
  }
}

// A table whose keys are all known.
class Keys {
 public:
  Keys(Value node, std::initializer_list<std::string_view> known) : table_(table_of(node)) {
    for (const Value value : table_) {
      if (std::ranges::count(known, value.key()) == 0) {
        fail(value, fmt::format("{} is not one of the keys {}", value.key(), fmt::join(known, ", ")));
      }
    }
  }

  [[nodiscard]] std::optional<Value> get(std::string_view key) const { return table_.get(key); }
  [[nodiscard]] std::string text(std::string_view key) const {
    const auto node = get(key);
    return node ? text_of(*node) : "";
  }

  [[noreturn]] void refuse(std::string_view key, const std::string& why) const {
    fail(get(key).value_or(table_), why);
  }

  [[nodiscard]] bool flag(std::string_view key) const {
    const auto node = get(key);
    if (node && !node->is(Kind::boolean)) refuse(key, fmt::format("{} must be true or false", key));
    return node && node->number() != 0;
  }

  [[nodiscard]] std::string required(std::string_view key) const {
    if (text(key).empty()) fail(table_, fmt::format("{} is missing", key));
    return text(key);
  }

  [[nodiscard]] std::vector<std::string> texts(std::string_view key) const {
    std::vector<std::string> found;
    for (const Value node : each(get(key))) found.push_back(text_of(node));
    return found;
  }

  // The index of the key's value in `names`; 0 if the key is absent.
  [[nodiscard]] std::size_t choice(std::string_view key, std::span<const std::string_view> names) const {
    if (!get(key)) return 0;
    const auto found = std::ranges::find(names, text(key));
    if (found == names.end()) refuse(key, fmt::format("{} must be one of {}", key, fmt::join(names, ", ")));
    return found - names.begin();
  }

 private:
  Value table_;
};

Signature::Example read_example(Value node, const std::filesystem::path& file) {
  Signature::Example example{.line = static_cast<int>(node.line())};
  if (node.is(Kind::string)) {
    example.log_file = file.parent_path() / text_of(node);
    return example;
  }
  const Keys keys(node, {"log", "facts", "stack", "confidence"});
  example.log = keys.text("log");
  example.stack = keys.texts("stack");
  if (keys.get("confidence")) example.confidence = Confidence(keys.choice("confidence", kConfidenceNames));
  for (const Value facts : each(keys.get("facts"))) {
    visit_dotted(table_of(facts), "", [&](const std::string& name, Value value) {
      example.facts.set(name, values_of(value).at(0));
    });
  }
  return example;
}

LaunchChange read_change(const Keys& fix) {
  LaunchChange change{.launcher_args = fix.texts("launcher_args"),
                      .program_args = fix.texts("program_args"),
                      .tool = fix.texts("tool")};
  for (const auto& [key, prefix] : {std::pair("env", ""), std::pair("mca", "OMPI_MCA_")}) {
    const auto settings = fix.get(key);
    if (!settings) continue;
    visit_dotted(table_of(*settings), prefix, [&](const std::string& name, Value value) {
      static const RE2 variable(R"([A-Za-z_]\w*)");
      if (!RE2::FullMatch(name, variable)) fail(value, name + " cannot name a variable");
      change.settings[name] = to_string(values_of(value).at(0));
    });
  }
  if (fix.get("command") && !change.empty()) fix.refuse("command", "give a command or a change, not both");
  return change;
}

class Parser {
 public:
  Parser(LinePatterns& lines, LinePatterns& frames) : lines_(lines), frames_(frames) {}

  Signature signature(Value root, const std::filesystem::path& file) {
    // Before the keys, of which a newer format may have others.
    if (const auto format = root.get("format"); format && integer_or(*format, 0) != kFormat) {
      fail(*format, fmt::format("it has format {}, and this Inquest reads {}: upgrade",
                                integer_or(*format, 0), kFormat));
    }
    const Keys keys(root,
                    {"format",     "id",         "aliases",   "cause",  "role",       "title",  "explain",
                     "not_proven", "sources",    "confirmed", "likely", "possible",   "unless", "doubt",
                     "guess",      "supersedes", "priority",  "fix",    "fixes_from", "ask",    "tests"});
    Signature signature{.file = file,
                        .id = keys.required("id"),
                        .aliases = keys.texts("aliases"),
                        .cause = keys.required("cause"),
                        .role = Role(keys.choice("role", kRoleNames)),
                        .title = without_values(keys.required("title")),
                        .title_template = keys.required("title"),
                        .explain = keys.text("explain"),
                        .not_proven = keys.text("not_proven"),
                        .sources = keys.texts("sources"),
                        .unless = conditions(keys.get("unless")),
                        .doubt = conditions(keys.get("doubt")),
                        .guess = keys.flag("guess"),
                        .supersedes = keys.texts("supersedes"),
                        .fixes_from = keys.texts("fixes_from")};
    signature.cause = kCauseClasses.at(keys.choice("cause", kCauseClasses));
    if (signature.cause == "none" && signature.role != Role::harmless) {
      keys.refuse("cause", R"(the cause none needs role = "harmless")");
    }
    for (std::size_t level = 0; level < kConfidenceNames.size(); ++level) {
      signature.conditions.at(level) = conditions(keys.get(kConfidenceNames.at(level)));
    }
    if (std::ranges::all_of(signature.conditions, &Conditions::empty)) {
      fail(root, "one of confirmed, likely and possible is needed, above the first [table]");
    }
    if (const auto priority = keys.get("priority")) {
      signature.priority = static_cast<int>(std::clamp<std::int64_t>(integer_or(*priority, 10), -10, 10));
      if (std::abs(signature.priority) > 9) fail(*priority, "priority must be a number from -9 to 9");
    }
    for (const Value node : each(keys.get("fix"))) signature.fixes.push_back(fix(node));
    for (const Value node : each(keys.get("ask"))) {
      const Keys ask(node,
                     {"text", "command", "when", "env", "mca", "launcher_args", "program_args", "tool"});
      signature.asks.push_back(
          {ask.required("text"), ask.text("command"), conditions(ask.get("when")), read_change(ask)});
    }
    if (const auto table = keys.get("tests")) {
      const Keys tests(*table, {"hit", "miss"});
      for (const Value node : each(tests.get("hit"))) signature.hits.push_back(read_example(node, file));
      for (const Value node : each(tests.get("miss"))) signature.misses.push_back(read_example(node, file));
    }
    return signature;
  }

 private:
  Signature::Fix fix(Value node) {
    const Keys keys(node, {"text", "who", "when", "tried", "env", "mca", "launcher_args", "program_args",
                           "tool", "command"});
    return {.text = keys.required("text"),
            .who = Actor(keys.choice("who", kActorNames)),
            .when = conditions(keys.get("when")),
            .tried = conditions(keys.get("tried")),
            .change = read_change(keys),
            .command = keys.text("command")};
  }

  Conditions conditions(std::optional<Value> list) {
    Conditions found;
    for (const Value node : each(list)) {
      Condition& condition = found.emplace_back();
      visit_dotted(table_of(node), "",
                   [&](const std::string& name, Value value) { add_term(name, value, condition); });
      if (condition.terms() == 0) fail(node, "an empty condition would match every job");
    }
    return found;
  }

  void add_term(const std::string& name, Value value, Condition& condition) {
    if (name == "line") {
      condition.lines.push_back(patterns(value, lines_));
    } else if (name == "lines") {
      for (const auto id : patterns(value, lines_)) condition.lines.push_back({id});
    } else if (name == "error_about") {
      condition.lines.push_back(patterns(value, lines_, LinePatterns::Kind::topic));
    } else if (name == "job_line") {
      condition.job_lines.push_back(patterns(value, lines_));
    } else if (name == "stack") {
      condition.stack = patterns(value, frames_);
    } else if (name == "top") {
      condition.top = frames_.add(text_of(value));
    } else {
      condition.facts.emplace_back(name, values_of(value));
    }
  }

  static std::vector<LinePatterns::Id> patterns(Value list, LinePatterns& into,
                                                LinePatterns::Kind kind = LinePatterns::Kind::plain) {
    if (each(list).empty()) fail(list, "an empty list of patterns");
    std::vector<LinePatterns::Id> ids;
    for (const Value node : each(list)) {
      if (text_of(node).empty()) fail(node, "an empty pattern would match everything");
      ids.push_back(into.add(text_of(node), kind));
    }
    return ids;
  }

  LinePatterns& lines_;
  LinePatterns& frames_;
};

}  // namespace

SignatureFile::SignatureFile(std::filesystem::path file, const syntax::Preparsed& known)
    : file_(std::move(file)) {
  try {
    const std::string toml = syntax::read_file(file_);
    known_ = known.find(toml);
    if (!known_) parsed_ = syntax::parse(toml);
  } catch (const syntax::Error&) {
    error_ = std::current_exception();
  }
}

Signature SignatureFile::read(LinePatterns& lines, LinePatterns& frames) const {
  try {
    if (error_) std::rethrow_exception(error_);
    return Parser(lines, frames).signature(known_.value_or(Value(parsed_.data())), file_);
  } catch (const syntax::Error& error) {
    throw SignatureError(fmt::format("{}:{}: {}", file_.string(), std::max(1U, error.line), error.what()));
  }
}

}  // namespace inquest
