#include "analyzer/case/launch.h"

#include <re2/re2.h>

#include <filesystem>
#include <optional>

namespace inquest {
namespace {

constexpr std::string_view kMcaPrefix = "OMPI_MCA_";

// Some words of a command line that set one variable.
struct Setting {
  std::string name;
  std::string value;
  std::size_t words = 1;
};

std::optional<Setting> assignment(const std::string& word, std::size_t words) {
  static const RE2 pattern(R"((?s)([A-Za-z_]\w*)=(.*))");
  Setting setting{.words = words};
  if (!RE2::FullMatch(word, pattern, &setting.name, &setting.value)) return std::nullopt;
  return setting;
}

std::optional<Setting> option_setting(std::span<const std::string> words) {
  const std::string_view option = words[0].starts_with("--") ? words[0].c_str() + 1 : words[0].c_str();
  const bool passes_variable = option == "-x" || option == "-E" || option == "-env" || option == "-genv";
  if (passes_variable && words.size() >= 2) {
    if (auto setting = assignment(words[1], 2)) return setting;
  }
  if (words.size() < 3) return std::nullopt;
  if (option == "-mca" || option == "-gmca") return Setting{std::string(kMcaPrefix) + words[1], words[2], 3};
  if (option == "-env" || option == "-genv") return Setting{words[1], words[2], 3};
  return std::nullopt;
}

// A command line, taken apart around its first real word.
struct Parts {
  std::vector<Setting> leading;
  std::string launcher;
  std::vector<std::pair<std::optional<Setting>, Command>> rest;
};

Parts take_apart(std::span<const std::string> words) {
  Parts parts;
  for (; !words.empty() && parts.launcher.empty(); words = words.subspan(1)) {
    if (auto setting = assignment(words[0], 1)) {
      parts.leading.push_back(*setting);
    } else if (words[0] != "env" || (words.size() > 1 && words[1].starts_with('-'))) {
      parts.launcher = words[0];
    }
  }
  const bool bare_assignments = parts.launcher.ends_with("mpirun_rsh");
  while (!words.empty()) {
    auto setting = option_setting(words);
    if (!setting && bare_assignments) setting = assignment(words[0], 1);
    const auto taken = words.first(setting ? setting->words : 1);
    parts.rest.emplace_back(setting, Command(taken.begin(), taken.end()));
    words = words.subspan(taken.size());
  }
  return parts;
}

Command typical_command(std::string_view launcher) {
  if (launcher == "hydra") return {"mpiexec", "./your_program"};
  if (launcher == "flux") return {"flux", "run", "./your_program"};
  if (launcher.empty() || launcher == "openmpi") return {"mpirun", "./your_program"};
  return {std::string(launcher), "./your_program"};
}

// The launcher's own way to give its ranks a variable; none where they inherit the shell's.
Command option_for(std::string_view launcher, const std::string& name, const std::string& value) {
  if (launcher == "openmpi" && name.starts_with(kMcaPrefix)) {
    return {"--mca", name.substr(kMcaPrefix.size()), value};
  }
  if (launcher == "openmpi") return {"-x", name + "=" + value};
  if (launcher == "hydra") return {"-genv", name, value};
  return {};
}

}  // namespace

std::string shell_quote(std::string_view word) {
  static const RE2 plain(R"([\w@%+=:,./-]+)");
  if (RE2::FullMatch(word, plain)) return std::string(word);
  std::string quoted = "'";
  for (const char letter : word) quoted += letter == '\'' ? std::string(R"('\'')") : std::string(1, letter);
  return quoted + "'";
}

std::string shell_join(std::span<const std::string> words) {
  std::string line;
  for (const std::string& word : words) line += (line.empty() ? "" : " ") + shell_quote(word);
  return line;
}

Settings settings_of(const Command& command) {
  const Parts parts = take_apart(command);
  Settings settings;
  for (const Setting& setting : parts.leading) settings[setting.name] = setting.value;
  for (const auto& [setting, words] : parts.rest) {
    if (setting) settings[setting->name] = setting->value;
  }
  return settings;
}

std::string changed_launch(const Command& command, std::string_view launcher, const LaunchChange& change) {
  const Parts parts = take_apart(command.empty() ? typical_command(launcher) : command);
  // A script that calls mpirun itself takes none of mpirun's options.
  static const RE2 mpirun(R"((mpirun|mpiexec|orterun|prterun)(\.\w+)?)");
  const bool is_mpirun = RE2::FullMatch(std::filesystem::path(parts.launcher).filename().string(), mpirun);

  std::string line;
  const auto lead_with = [&](const std::string& name, const std::string& value) {
    line += name + "=" + shell_quote(value) + " ";
  };
  Command words = {parts.launcher};
  const auto append = [&](const Command& more) { words.insert(words.end(), more.begin(), more.end()); };

  for (const Setting& setting : parts.leading) {
    if (!change.settings.contains(setting.name)) lead_with(setting.name, setting.value);
  }
  for (const auto& [name, value] : change.settings) {
    const Command option = is_mpirun ? option_for(launcher, name, value) : Command{};
    if (option.empty()) lead_with(name, value);
    append(option);
  }
  if (parts.launcher.ends_with("mpirun_rsh") && !change.settings.empty()) append({"-export-all"});
  append(change.launcher_args);
  // Open MPI refuses a parameter that is given twice.
  for (const auto& [setting, given] : parts.rest) {
    if (!setting || !change.settings.contains(setting->name)) append(given);
  }
  append(change.program_args);
  return line + shell_join(words);
}

}  // namespace inquest
