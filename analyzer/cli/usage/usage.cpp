#include "analyzer/cli/usage/usage.h"

#include <CLI/CLI.hpp>

#include "analyzer/cli/usage/completion.h"
#include "analyzer/cli/usage/man_pages.h"

namespace inquest {
namespace {

Usage::Option describe(const CLI::Option& option) {
  Usage::Option result{.description = option.get_description(),
                       .default_value = option.get_default_str(),
                       .variable = option.get_envname(),
                       .required = option.get_required(),
                       .repeats = option.get_items_expected_max() > 1};
  for (const std::string& name : option.get_snames()) result.names.push_back("-" + name);
  for (const std::string& name : option.get_lnames()) result.names.push_back("--" + name);
  if (option.get_items_expected_max() == 0) {
    result.default_value.clear();
    return result;
  }
  // A check follows the type, as in TEXT:{text,json}.
  const std::string type = option.get_type_name();
  result.value = result.names.empty() ? option.get_name(true) : type.substr(0, type.find(':'));
  if (const std::size_t brace = type.find('{'); brace != std::string::npos) {
    std::istringstream choices(type.substr(brace + 1, type.find('}') - brace - 1));
    for (std::string choice; std::getline(choices, choice, ',');) result.choices.push_back(choice);
  }
  return result;
}

Usage describe(const CLI::App& app) {
  Usage usage{.name = app.get_name(), .description = app.get_description()};
  // What is in no group is hidden.
  const auto shown = [](const auto* part) { return !part->get_group().empty(); };
  for (const CLI::Option* option : app.get_options(shown))
    (option->nonpositional() ? usage.options : usage.operands).push_back(describe(*option));
  for (const CLI::App* command : app.get_subcommands(shown)) usage.commands.push_back(describe(*command));
  return usage;
}

}  // namespace

void add_usage_commands(CLI::App& app) {
  CLI::App* complete = app.add_subcommand("complete")->group("");
  // The words come on standard input, a line each, where the parser cannot take them for options.
  complete->callback([&app] {
    std::vector<std::string> typed;
    for (std::string word; std::getline(std::cin, word);) typed.push_back(word);
    std::cout << completions(describe(app), typed);
  });

  CLI::App* pages = app.add_subcommand("man-pages")->group("");
  const CLI::Option* prose = pages->add_option("PROSE")->required()->check(CLI::ExistingDirectory);
  const CLI::Option* output = pages->add_option("OUTPUT")->required();
  pages->callback([&app, prose, output] {
    write_man_pages(describe(app), prose->as<std::string>(), output->as<std::string>());
  });
}

}  // namespace inquest
