#include "analyzer/cli/usage/completion.h"

#include <algorithm>

#include "analyzer/diagnose/catalogue/catalogue.h"

namespace inquest {
namespace {

constexpr const char* kFiles = "files\n";

std::string starting_with(std::string_view start, const std::vector<std::string>& words,
                          const std::string& prefix = "") {
  std::string lines = "words\n";
  for (const std::string& word : words) {
    if (word.starts_with(start)) lines += prefix + word + '\n';
  }
  return lines;
}

const Usage::Option* option_with_value(const Usage& command, std::string_view name) {
  const auto found = std::ranges::find_if(command.options, [&](const Usage::Option& option) {
    return !option.value.empty() && std::ranges::count(option.names, name) > 0;
  });
  return found == command.options.end() ? nullptr : &*found;
}

bool takes(const Usage& command, std::initializer_list<std::string_view> operands) {
  return !command.operands.empty() && std::ranges::count(operands, command.operands[0].value) > 0;
}

std::string last_word(const Usage& command, const std::string& word) {
  if (const std::size_t equals = word.find('='); word.starts_with("--") && equals != std::string::npos) {
    const Usage::Option* option = option_with_value(command, word.substr(0, equals));
    if (!option || option->choices.empty()) return kFiles;
    return starting_with(word.substr(equals + 1), option->choices, word.substr(0, equals + 1));
  }
  std::vector<std::string> words;
  if (word.starts_with('-')) {
    for (const Usage::Option& option : command.options) words.push_back(option.names.back());
  } else if (takes(command, {"ID"}) && command.name != "new") {
    for (const Signature& signature : Catalogue::load(Catalogue::default_folders()).signatures)
      words.push_back(signature.id);
  } else if (!command.operands.empty()) {
    return kFiles;
  }
  for (const Usage& below : command.commands) words.push_back(below.name);
  return starting_with(word, words);
}

}  // namespace

std::string completions(const Usage& program, std::span<const std::string> typed) {
  const Usage* command = &program;
  const Usage::Option* awaited = nullptr;
  for (std::size_t index = 0; index < typed.size(); ++index) {
    const std::string& word = typed[index];
    const bool last = index + 1 == typed.size();
    const bool runs_command = takes(*command, {"COMMAND", "LAUNCHER"});
    if (awaited) {
      if (last) return awaited->choices.empty() ? kFiles : starting_with(word, awaited->choices);
      awaited = nullptr;
    } else if (word == "--" && !last) {
      return runs_command ? "command " + std::to_string(index + 2) + '\n' : kFiles;
    } else if (runs_command && !word.starts_with('-')) {
      return "command " + std::to_string(index + 1) + '\n';
    } else if (last) {
      return last_word(*command, word);
    } else if (const auto below = std::ranges::find(command->commands, word, &Usage::name);
               below != command->commands.end()) {
      command = &*below;
    } else {
      awaited = option_with_value(*command, word);
    }
  }
  return kFiles;
}

}  // namespace inquest
