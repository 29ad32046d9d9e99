#include "analyzer/cli/usage/man_pages.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "analyzer/case/ascii.h"

namespace inquest {
namespace {

namespace fs = std::filesystem;

std::string roff(std::string_view text) {
  std::string escaped = text.starts_with('.') || text.starts_with('\'') ? "\\&" : "";
  for (const char letter : text) {
    escaped += letter == '-' ? "\\-" : letter == '\\' ? "\\e" : std::string(1, letter);
  }
  return escaped;
}

std::string sentence(const std::string& text) {
  return text.empty() ? "" : roff(text) + (text.ends_with('.') ? "\n" : ".\n");
}

std::string synopsis(const Usage& command, const std::string& words) {
  std::string text = fmt::format(".B {}\n[\\fIOPTION\\fR...]", roff(words));
  for (const Usage::Option& operand : command.operands) {
    const std::string name = fmt::format("\\fI{}\\fR{}", roff(operand.value), operand.repeats ? "..." : "");
    text += operand.required ? " " + name : " [" + name + "]";
  }
  return text + (command.commands.empty() ? "\n" : " \\fICOMMAND\\fR ...\n");
}

std::string entry(const Usage::Option& option) {
  std::string text = ".TP\n";
  if (!option.names.empty())
    text += fmt::format("\\fB{}\\fR ", roff(fmt::to_string(fmt::join(option.names, ", "))));
  if (!option.value.empty()) text += fmt::format("\\fI{}\\fR", roff(option.value));
  if (text.ends_with(' ')) text.pop_back();
  text += "\n" + sentence(option.description);
  if (!option.choices.empty()) text += sentence(fmt::format("One of {}", fmt::join(option.choices, ", ")));
  if (!option.default_value.empty()) text += fmt::format("Default: \\fB{}\\fR\n", roff(option.default_value));
  if (!option.variable.empty()) text += fmt::format("Also set by \\fB{}\\fR.\n", roff(option.variable));
  return text;
}

std::string entries(const Usage& command, bool with_help) {
  std::string text;
  for (const Usage::Option& operand : command.operands) {
    if (!operand.description.empty()) text += entry(operand);
  }
  for (const Usage::Option& option : command.options) {
    if (with_help || option.names.back() != "--help") text += entry(option);
  }
  return text;
}

void write_page(const Usage& command, const std::string& words, const std::string& commands,
                const fs::path& prose_folder, const fs::path& output) {
  std::string name = words;
  std::ranges::replace(name, ' ', '-');
  std::ostringstream read;
  read << std::ifstream(prose_folder / (name + ".roff")).rdbuf();
  const std::string prose = read.str().empty() ? sentence(command.description) : read.str();
  const std::size_t further = std::min(prose.find(".SH"), prose.size());

  std::string title = name;
  std::ranges::transform(name, title.begin(), upper);
  const fs::path path = output / (name + ".1");
  std::ofstream page(path);
  page << fmt::format(".TH {} 1 \"\" \"Inquest {}\" \"Inquest Manual\"\n.nh\n.ad l\n.SH NAME\n{} \\- {}\n",
                      roff(title), INQUEST_VERSION, roff(name), roff(command.description))
       << ".SH SYNOPSIS\n"
       << synopsis(command, words) << ".SH DESCRIPTION\n"
       << prose.substr(0, further) << (commands.empty() ? "" : ".SH COMMANDS\n" + commands) << ".SH OPTIONS\n"
       << entries(command, true) << prose.substr(further)
       << (words == command.name ? "" : ".SH SEE ALSO\n.BR inquest (1)\n");
  if (!page.flush()) throw std::runtime_error(path.string() + " could not be written");
}

}  // namespace

void write_man_pages(const Usage& program, const fs::path& prose, const fs::path& output) {
  fs::create_directories(output);
  std::string index;
  for (const Usage& command : program.commands) {
    const std::string words = program.name + " " + command.name;
    std::string below;
    for (const Usage& part : command.commands) {
      below += fmt::format(".PP\n{}.RS\n{}{}.RE\n", synopsis(part, words + " " + part.name),
                           sentence(part.description), entries(part, false));
    }
    write_page(command, words, below, prose, output);
    index += fmt::format(".TP\n.BR {} (1)\n{}", roff(program.name + "-" + command.name),
                         sentence(command.description));
  }
  write_page(program, program.name, index, prose, output);
}

}  // namespace inquest
