#include "analyzer/diagnose/catalogue/signature_file.h"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <fstream>
#include <functional>
#include <span>
#include <sstream>

#include "analyzer/diagnose/catalogue/template_text.h"

namespace inquest {
namespace {

constexpr int kFormat = 1;
constexpr std::uintmax_t kLargestFile = 1 << 20;

[[noreturn]] void fail(const toml::node& node, std::string_view why) {
  throw toml::parse_error(std::string(why).c_str(), node.source());
}

// toml++ limits the depth of values but not of dotted keys, which would overflow the stack. A key is on one
// line.
void check_nesting(std::string_view text) {
  constexpr int kMostDots = 500;
  toml::source_position place{1, 1};
  for (int dots = 0; const char letter : text) {
    dots = letter == '\n' ? 0 : dots + (letter == '.' ? 1 : 0);
    place.line += letter == '\n' ? 1 : 0;
    if (dots > kMostDots) throw toml::parse_error("the line has more than the limit of 500 dots", place);
  }
}

// A value, or each value of a list.
std::vector<const toml::node*> each(const toml::node* node) {
  if (!node) return {};
  if (!node->is_array()) return {node};
  std::vector<const toml::node*> nodes;
  for (const toml::node& item : *node->as_array()) nodes.push_back(&item);
  return nodes;
}

std::string text_of(const toml::node& node) {
  if (!node.is_string()) fail(node, "a string is expected here");
  return node.as_string()->get();
}

const toml::table& table_of(const toml::node& node) {
  if (!node.is_table()) fail(node, "a table is expected here");
  return *node.as_table();
}

std::vector<FactValue> values_of(const toml::node& list) {
  std::vector<FactValue> values;
  for (const toml::node* node : each(&list)) {
    if (node->is_boolean()) {
      values.emplace_back(node->as_boolean()->get());
    } else if (node->is_integer()) {
      values.emplace_back(node->as_integer()->get());
    } else {
      values.emplace_back(text_of(*node));
    }
  }
  return values;
}

// TOML reads `fault.location = …` as nested tables; this gives the dotted names back. A visitor's
// std::logic_error becomes an error at the value's line.
void visit_dotted(const toml::table& table, const std::string& prefix,
                  const std::function<void(const std::string&, const toml::node&)>& visit) {
  for (const auto& [key, node] : table) {
    const std::string name = prefix + std::string(key.str());
    if (node.is_table()) {
      visit_dotted(*node.as_table(), name + ".", visit);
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
  Keys(const toml::node& node, std::initializer_list<std::string_view> known) : table_(table_of(node)) {
    for (const auto& [key, value] : table_) {
      if (std::ranges::count(known, key.str()) == 0) {
        fail(value, fmt::format("{} is not one of the keys {}", key.str(), fmt::join(known, ", ")));
      }
    }
  }

  [[nodiscard]] const toml::node* get(std::string_view key) const { return table_.get(key); }
  [[nodiscard]] std::string text(std::string_view key) const { return get(key) ? text_of(*get(key)) : ""; }

  [[nodiscard]] bool flag(std::string_view key) const {
    if (get(key) && !get(key)->is_boolean()) fail(*get(key), fmt::format("{} must be true or false", key));
    return get(key) && get(key)->value_or(false);
  }

  [[nodiscard]] std::string required(std::string_view key) const {
    if (text(key).empty()) fail(table_, fmt::format("{} is missing", key));
    return text(key);
  }

  [[nodiscard]] std::vector<std::string> texts(std::string_view key) const {
    std::vector<std::string> found;
    for (const toml::node* node : each(get(key))) found.push_back(text_of(*node));
    return found;
  }

  // The index of the key's value in `names`; 0 if the key is absent.
  [[nodiscard]] std::size_t choice(std::string_view key, std::span<const std::string_view> names) const {
    if (!get(key)) return 0;
    const auto found = std::ranges::find(names, text(key));
    if (found == names.end())
      fail(*get(key), fmt::format("{} must be one of {}", key, fmt::join(names, ", ")));
    return found - names.begin();
  }

 private:
  const toml::table& table_;
};

Signature::Example read_example(const toml::node& node, const std::filesystem::path& file) {
  Signature::Example example{.line = static_cast<int>(node.source().begin.line)};
  if (node.is_string()) {
    example.log_file = file.parent_path() / text_of(node);
    return example;
  }
  const Keys keys(node, {"log", "facts", "stack", "confidence"});
  example.log = keys.text("log");
  example.stack = keys.texts("stack");
  if (keys.get("confidence")) example.confidence = Confidence(keys.choice("confidence", kConfidenceNames));
  for (const toml::node* facts : each(keys.get("facts"))) {
    visit_dotted(table_of(*facts), "", [&](const std::string& name, const toml::node& value) {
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
    if (!fix.get(key)) continue;
    visit_dotted(table_of(*fix.get(key)), prefix, [&](const std::string& name, const toml::node& value) {
      static const RE2 variable(R"([A-Za-z_]\w*)");
      if (!RE2::FullMatch(name, variable)) fail(value, name + " cannot name a variable");
      change.settings[name] = to_string(values_of(value).at(0));
    });
  }
  if (fix.get("command") && !change.empty())
    fail(*fix.get("command"), "give a command or a change, not both");
  return change;
}

class Parser {
 public:
  Parser(LinePatterns& lines, LinePatterns& frames) : lines_(lines), frames_(frames) {}

  Signature signature(const toml::table& root, const std::filesystem::path& file) {
    // Before the keys, of which a newer format may have others.
    if (const toml::node* format = root.get("format"); format && format->value_or(0) != kFormat) {
      fail(*format,
           fmt::format("it has format {}, and this Inquest reads {}: upgrade", format->value_or(0), kFormat));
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
      fail(*keys.get("cause"), R"(the cause none needs role = "harmless")");
    }
    for (std::size_t level = 0; level < kConfidenceNames.size(); ++level) {
      signature.conditions.at(level) = conditions(keys.get(kConfidenceNames.at(level)));
    }
    if (std::ranges::all_of(signature.conditions, &Conditions::empty)) {
      fail(root, "one of confirmed, likely and possible is needed, above the first [table]");
    }
    if (const toml::node* priority = keys.get("priority")) {
      signature.priority = priority->value_or(10);
      if (std::abs(signature.priority) > 9) fail(*priority, "priority must be a number from -9 to 9");
    }
    for (const toml::node* node : each(keys.get("fix"))) signature.fixes.push_back(fix(*node));
    for (const toml::node* node : each(keys.get("ask"))) {
      const Keys ask(*node,
                     {"text", "command", "when", "env", "mca", "launcher_args", "program_args", "tool"});
      signature.asks.push_back(
          {ask.required("text"), ask.text("command"), conditions(ask.get("when")), read_change(ask)});
    }
    if (keys.get("tests")) {
      const Keys tests(*keys.get("tests"), {"hit", "miss"});
      for (const auto* node : each(tests.get("hit"))) signature.hits.push_back(read_example(*node, file));
      for (const auto* node : each(tests.get("miss"))) signature.misses.push_back(read_example(*node, file));
    }
    return signature;
  }

 private:
  Signature::Fix fix(const toml::node& node) {
    const Keys keys(node, {"text", "who", "when", "tried", "env", "mca", "launcher_args", "program_args",
                           "tool", "command"});
    return {.text = keys.required("text"),
            .who = Actor(keys.choice("who", kActorNames)),
            .when = conditions(keys.get("when")),
            .tried = conditions(keys.get("tried")),
            .change = read_change(keys),
            .command = keys.text("command")};
  }

  Conditions conditions(const toml::node* list) {
    Conditions found;
    for (const toml::node* node : each(list)) {
      Condition& condition = found.emplace_back();
      visit_dotted(table_of(*node), "", [&](const std::string& name, const toml::node& value) {
        add_term(name, value, condition);
      });
      if (condition.terms() == 0) fail(*node, "an empty condition would match every job");
    }
    return found;
  }

  void add_term(const std::string& name, const toml::node& value, Condition& condition) {
    if (name == "line") {
      condition.lines.push_back(patterns(value, lines_));
    } else if (name == "lines") {
      for (const auto id : patterns(value, lines_)) condition.lines.push_back({id});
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

  static std::vector<LinePatterns::Id> patterns(const toml::node& list, LinePatterns& into) {
    if (each(&list).empty()) fail(list, "an empty list of patterns");
    std::vector<LinePatterns::Id> ids;
    for (const toml::node* node : each(&list)) {
      if (text_of(*node).empty()) fail(*node, "an empty pattern would match everything");
      ids.push_back(into.add(text_of(*node)));
    }
    return ids;
  }

  LinePatterns& lines_;
  LinePatterns& frames_;
};

}  // namespace

struct SignatureFile::Syntax {
  toml::table root;
  std::exception_ptr error;
};

SignatureFile::SignatureFile(std::filesystem::path file)
    : file_(std::move(file)), syntax_(std::make_shared<Syntax>()) {
  try {
    std::ifstream stream(file_, std::ios::binary);
    if (!stream) throw toml::parse_error("File could not be opened for reading", toml::source_position{});
    if (std::error_code ignored; std::filesystem::file_size(file_, ignored) > kLargestFile)
      throw toml::parse_error("the file is larger than the limit of 1 MiB", toml::source_position{});
    std::ostringstream text;
    text << stream.rdbuf();
    check_nesting(text.view());
    syntax_->root = toml::parse(text.view());
  } catch (const toml::parse_error&) {
    syntax_->error = std::current_exception();
  }
}

Signature SignatureFile::read(LinePatterns& lines, LinePatterns& frames) const {
  try {
    if (syntax_->error) std::rethrow_exception(syntax_->error);
    return Parser(lines, frames).signature(syntax_->root, file_);
  } catch (const toml::parse_error& error) {
    throw SignatureError(fmt::format("{}:{}: {}", file_.string(), std::max(1U, error.source().begin.line),
                                     error.description()));
  }
}

}  // namespace inquest
