#include "analyzer/case/launch.h"

#include <re2/re2.h>

#include <algorithm>
#include <sstream>

#include "analyzer/case/host_list.h"

namespace inquest {
namespace {

constexpr std::string_view kMcaPrefix = "OMPI_MCA_";

void append(Command& words, std::span<const std::string> more) {
  words.insert(words.end(), more.begin(), more.end());
}

// How many words the option at the start of `words` takes up. Launchers have hundreds of options between
// them, so an unknown one is taken to have a value unless the next word looks like something else.
std::size_t option_length(std::span<const std::string> words, std::string_view launcher) {
  static const RE2 pair(R"(--?((g|prte|pmix|ompi|g?o)?mca|g?env))");
  static const RE2 alone(
      R"(-[a-zA-Z]\d+|-[vqlKkuOQXZ]|-v+|--|--?((no-?)?oversubscribe|allow-run-as-root|(tag|timestamp)-output|)"
      R"((display|report)-(map|allocation|bindings)|use-hwthread-cpus|verbose|quiet|debug(-daemons)?|gpu|tcp|)"
      R"(pernode|bynode|byslot|nolocal|g?env(all|none)|prepend-rank|print-\S+|disable-\S+|enable-\S+|pty|)"
      R"(exclusive|overlap|exact|whole|label(-io)?|unbuffered|overcommit|kill-on-bad-exit|no-kill|)"
      R"(export-all|ssh|rsh|standalone|no[-_]python|module|bind-to-\w+)|-export)");
  static const RE2 alone_in_srun(
      R"(-[EHIs]|--(contiguous|hold|immediate|multi-prog|nice|no-allocate|preserve-env|propagate|quit-on-interrupt|)"
      R"(reboot|spread-job|test-only|use-min-nodes|x11))");
  static const RE2 names_a_file(
      R"(-f|-o|-e|--?(\w*file|output|error|wdir|chdir|path|prefix|output-filename))");
  const std::string& option = words[0];
  if (words.size() == 1 || option.find('=') != std::string::npos) return 1;
  if (option == "--env" && launcher.ends_with("flux")) return 2;
  if (RE2::FullMatch(option, pair)) return as_assignment(words[1]) || words.size() == 2 ? 2 : 3;
  if (option == "--smpiargs" || (launcher.ends_with("jsrun") && option == "-l")) return 2;
  if (launcher.ends_with("srun") && !launcher.ends_with("jsrun") && RE2::FullMatch(option, alone_in_srun))
    return 1;
  if (words[1].starts_with('-') || RE2::FullMatch(option, alone)) return 1;
  const bool relative = words[1].starts_with("./") || words[1].starts_with("../");
  return relative && !RE2::FullMatch(option, names_a_file) ? 1 : 2;
}

// Moves the options at the start of `words` into a list.
std::vector<Command> take_options(std::span<const std::string>& words, std::string_view launcher) {
  std::vector<Command> options;
  bool from_file = false;
  while (!words.empty()) {
    // mpirun_rsh takes variables, and a host for each rank, as bare words before the program's path.
    const bool is_bare = !words[0].starts_with('-');
    const auto has_path = [](const std::string& word) { return word.find('/') != std::string::npos; };
    const bool is_host = !has_path(words[0]) && std::ranges::any_of(words, has_path) && !from_file;
    if (is_bare && !(launcher.ends_with("mpirun_rsh") && (as_assignment(words[0]) || is_host))) break;
    from_file |= words[0] == "-hostfile";
    const std::size_t length = is_bare ? 1 : option_length(words, launcher);
    append(options.emplace_back(), words.first(length));
    words = words.subspan(length);
  }
  return options;
}

std::optional<std::pair<std::string, std::string>> setting_in(const Command& option) {
  if (!option[0].starts_with('-')) return as_assignment(option[0]);
  const std::string name = option_name(option);
  if (option.size() == 3) {
    if (name == "env" || name == "genv") return std::pair(option[1], option[2]);
    if (name == "prtemca" || name == "pmixmca") return std::nullopt;
    return std::pair(std::string(kMcaPrefix) + option[1], option[2]);
  }
  const bool passes_variable = name == "x" || name == "E" || name == "e" || name == "env" || name == "genv";
  return passes_variable ? as_assignment(option_value(option)) : std::nullopt;
}

Command typical_command(std::string_view launcher) {
  if (launcher == "hydra") return {"mpiexec", "./your_program"};
  if (launcher == "flux") return {"flux", "run", "./your_program"};
  if (launcher.empty() || launcher == "openmpi") return {"mpirun", "./your_program"};
  return {std::string(launcher), "./your_program"};
}

bool is_mpirun(const Launch& launch) {
  static const RE2 mpirun(R"((.*/)?(mpirun|mpiexec|orterun|prterun)(\.\w+)?)");
  return !launch.launcher.empty() && RE2::FullMatch(launch.launcher[0], mpirun);
}

// With --export and no ALL, srun passes on only the variables that it lists.
void widen_export(Command& option, const Settings& settings) {
  Command items = exported_by(option);
  std::erase_if(items, [&](const std::string& item) {
    return item == "NONE" || settings.contains(item.substr(0, item.find('=')));
  });
  if (std::ranges::count(items, "ALL") == 0) {
    for (const auto& [name, value] : settings) items.push_back(name);
  }
  option = {"--export"};
  for (const std::string& item : items) option[0] += (&item == items.data() ? '=' : ',') + item;
}

// Each variable goes the launcher's own way to the ranks, or else before the command, where they inherit it.
void apply_settings(const Settings& settings, std::string_view kind, Launch& launch) {
  if (settings.empty()) return;
  const auto replaced = [&](const auto& setting) { return setting && settings.contains(setting->first); };
  std::erase_if(launch.assignments, [&](const std::string& word) { return replaced(as_assignment(word)); });
  // Open MPI refuses a parameter that is given twice.
  std::erase_if(launch.options, [&](const Command& option) { return replaced(setting_in(option)); });
  for (Command& option : launch.options) {
    if (kind == "srun" && option_name(option) == "export") widen_export(option, settings);
  }
  auto next = launch.options.begin();
  const auto add = [&](Command option) { next = launch.options.insert(next, std::move(option)) + 1; };
  for (const auto& [name, value] : settings) {
    std::string assignment = name + '=';
    assignment += value;
    if (kind == "openmpi" && name.starts_with(kMcaPrefix)) {
      add({"--mca", name.substr(kMcaPrefix.size()), value});
    } else if (kind == "openmpi") {
      add({"-x", assignment});
    } else if (kind == "hydra") {
      add({"-genv", name, value});
    } else if (kind == "mpirun_rsh") {
      launch.options.push_back({assignment});
    } else {
      launch.assignments.push_back(assignment);
    }
  }
}

// Whether one option says all that another does, however each is spelt.
bool covers(const Command& given, const Command& wanted) {
  if (option_name(given) != option_name(wanted)) return false;
  if (option_name(given) == "smpiargs")
    return (' ' + option_value(given) + ' ').find(' ' + option_value(wanted) + ' ') != std::string::npos;
  return option_value(given) == option_value(wanted) && setting_in(given) == setting_in(wanted);
}

// A later option would override the new one, so it goes.
void apply_options(std::span<const std::string> words, Launch& launch) {
  std::vector<Command> added = take_options(words, launch.launcher[0]);
  if (!words.empty()) append(added.emplace_back(), words);
  for (Command& option : added) {
    const auto setting = setting_in(option);
    const auto old = std::ranges::find_if(launch.options, [&](const Command& given) {
      const auto other = setting_in(given);
      if (setting || other) return setting && other && setting->first == other->first;
      return option[0] == "-x" ? given == option : option_name(given) == option_name(option);
    });
    if (old == launch.options.end()) continue;
    if (option_name(option) == "smpiargs") {
      option = {"--smpiargs=" + option_value(*old) +
                (covers(*old, option) ? "" : ' ' + option_value(option))};
    }
    launch.options.erase(old);
  }
  launch.options.insert(launch.options.begin(), added.begin(), added.end());
}

}  // namespace

std::string option_name(const Command& option) {
  const std::string& word = option[0];
  const std::size_t start = std::min(word.find_first_not_of('-'), word.size());
  return word.substr(start, word.find('=') - start);
}

std::string option_value(const Command& option) {
  const std::size_t equals = option[0].find('=');
  if (equals != std::string::npos) return option[0].substr(equals + 1);
  return option.size() > 1 ? option[1] : "";
}

Command exported_by(const Command& option) {
  Command items;
  std::istringstream list(option_value(option));
  for (std::string item; std::getline(list, item, ',');) {
    // A value may hold commas itself.
    const bool continues =
        !items.empty() && as_assignment(items.back()) && !RE2::PartialMatch(item, "^[A-Z]");
    (continues ? items.back() += ',' : items.emplace_back()) += item;
  }
  return items;
}

std::string shell_join(std::span<const std::string> words) {
  std::string line;
  for (const std::string& word : words) line += (line.empty() ? "" : " ") + shell_quote(word);
  return line;
}

std::string shell_line(const Command& command) {
  std::string line;
  std::span words(command);
  for (; !words.empty(); words = words.subspan(1)) {
    const auto assignment = as_assignment(words[0]);
    if (!assignment) break;
    line += assignment->first + '=' + shell_quote(assignment->second) + ' ';
  }
  return line + shell_join(words);
}

std::optional<std::pair<std::string, std::string>> as_assignment(const std::string& word) {
  static const RE2 name(R"(^[A-Za-z_]\w*=)");
  if (!RE2::PartialMatch(word, name)) return std::nullopt;
  return std::pair(word.substr(0, word.find('=')), word.substr(word.find('=') + 1));
}

bool is_launcher(std::string_view word) {
  static const RE2 name(
      R"((mpirun|mpiexec|orterun|prterun)(\.(openmpi|mpich|hydra))?|srun|jsrun|aprun|mpirun_rsh|torchrun|flux)");
  return RE2::FullMatch(word.substr(word.rfind('/') + 1), name);
}

Launch::Launch(const Command& command) {
  std::span words(command);
  for (; !words.empty(); words = words.subspan(1)) {
    if (as_assignment(words[0])) {
      assignments.push_back(words[0]);
    } else if (words[0] != "env" || words.size() == 1 || words[1].starts_with('-')) {
      break;
    }
  }
  const auto found = std::ranges::find_if(words, is_launcher);
  if (found != words.end()) {
    const std::size_t start = found - words.begin();
    const std::size_t length = found->ends_with("flux") && found + 1 != words.end() ? 2 : 1;
    append(wrapper, words.first(start));
    append(launcher, words.subspan(start, length));
    words = words.subspan(start + length);
    options = take_options(words, launcher[0]);
  }
  append(program, words);
}

std::string Launch::kind(std::string_view vendor) const {
  static const RE2 of_open_mpi(
      R"(\w*mca|x|(no)?oversubscribe|allow-run-as-root|tag-output|report-bindings|H)");
  if (launcher.empty()) return "";
  const std::string& path = launcher[0];
  if (!is_mpirun(*this)) return path.substr(path.rfind('/') + 1);
  if (path.ends_with(".openmpi") || path.ends_with("rterun")) return "openmpi";
  if (path.ends_with(".mpich") || path.ends_with(".hydra")) return "hydra";
  for (const Command& option : options) {
    if (RE2::FullMatch(option_name(option), of_open_mpi)) return "openmpi";
    if (option_name(option).starts_with("genv")) return "hydra";
  }
  if (vendor == "openmpi" || vendor == "spectrum") return "openmpi";
  return vendor == "mpich" || vendor == "mvapich" || vendor == "intel" ? "hydra" : "";
}

std::optional<int> Launch::ranks() const {
  static const RE2 count(R"(--?(?:np|n|ntasks)[= ]?(\d+))");
  // jsrun's -n counts resource sets, and a colon starts another program with a count of its own.
  if (kind() == "jsrun" || std::ranges::count(program, ":") > 0) return std::nullopt;
  int found = 0;
  for (const Command& option : options) {
    if (RE2::FullMatch(shell_join(option), count, &found) && found > 0) return found;
  }
  return std::nullopt;
}

std::vector<std::string> Launch::hosts() const {
  static const RE2 listing("H|hosts?|w|nodelist");
  std::string list;
  for (const Command& option : options) {
    if (RE2::FullMatch(option_name(option), listing)) list += option_value(option) + ',';
  }
  return expand_hosts(list);
}

Settings settings_of(const Command& command) {
  const Launch launch(command);
  Settings settings;
  const auto add = [&](const auto& setting) {
    if (setting) settings[setting->first] = setting->second;
  };
  for (const std::string& word : launch.assignments) add(as_assignment(word));
  for (const Command& option : launch.options) {
    add(setting_in(option));
    if (option_name(option) != "export") continue;
    for (const std::string& item : exported_by(option)) add(as_assignment(item));
  }
  if (!launch.program.empty() && launch.program[0] == "env") {
    for (const std::string& word : Launch(launch.program).assignments) add(as_assignment(word));
  }
  return settings;
}

bool has_change(const Command& command, const Settings& environment, const LaunchChange& change) {
  Settings given = settings_of(command);
  given.insert(environment.begin(), environment.end());
  const Launch launch(command);
  const auto is_given = [&](const Command& option) {
    return std::ranges::any_of(launch.options, [&](const Command& old) { return covers(old, option); });
  };
  std::span words(change.launcher_args);
  const std::vector<Command> options = take_options(words, launch.kind());
  return std::ranges::includes(given, change.settings) && words.empty() &&
         std::ranges::all_of(options, is_given) &&
         (change.tool.empty() || std::ranges::search(launch.program, change.tool)) &&
         (change.program_args.empty() || std::ranges::search(launch.program, change.program_args));
}

std::string changed_launch(const Command& command, std::string_view launcher, const LaunchChange& change) {
  return shell_line(changed_command(command, launcher, change));
}

Command changed_command(const Command& command, std::string_view launcher, const LaunchChange& change) {
  Launch launch(command);
  // A script that calls the launcher itself takes none of its options.
  if (command.empty() || (launch.launcher.empty() &&
                          (!change.launcher_args.empty() || (!change.tool.empty() && !launcher.empty())))) {
    launch = Launch(typical_command(launcher));
  }
  std::string kind = launch.kind();
  if (kind.empty() && is_mpirun(launch) && (launcher == "openmpi" || launcher == "hydra")) kind = launcher;
  apply_settings(change.settings, kind, launch);
  if (!change.launcher_args.empty()) apply_options(change.launcher_args, launch);
  if (!std::ranges::search(launch.program, change.program_args)) append(launch.program, change.program_args);

  Command words = launch.assignments;
  append(words, launch.wrapper);
  append(words, launch.launcher);
  for (const Command& option : launch.options) append(words, option);
  if (!std::ranges::search(launch.program, change.tool)) append(words, change.tool);
  append(words, launch.program);
  return words;
}

}  // namespace inquest
