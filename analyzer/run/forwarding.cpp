#include "analyzer/run/forwarding.h"

#include <fmt/format.h>
#include <re2/re2.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "analyzer/case/host_list.h"

namespace inquest {
namespace {

namespace fs = std::filesystem;

constexpr const char* kPreload = "LD_PRELOAD";
constexpr const char* kNodeList = "INQUEST_NODELIST";
constexpr const char* kEnvList = "OMPI_MCA_mca_base_env_list";

Command split(const std::string& text, char separator) {
  Command items;
  std::istringstream list(text);
  for (std::string item; std::getline(list, item, separator);) items.push_back(item);
  std::erase(items, "");
  return items;
}

std::string value_in(const Settings& settings, const std::string& name) {
  const auto found = settings.find(name);
  return found == settings.end() ? "" : found->second;
}

std::string name_in(const std::string& item) {
  return item.substr(0, item.find('='));
}

// Every MPI's launcher is called mpirun or mpiexec, but is a link to a program with a name of its own.
std::string kind_of(const Launch& launch, const std::string& executable) {
  std::error_code ignored;
  const fs::path real = fs::canonical(executable, ignored);
  if (real.filename() == "mpiexec" && real.string().find("pals") != std::string::npos) return "pals";
  if (std::string kind = Launch({real.string()}).kind(); !kind.empty()) return kind;
  // Open MPI 5's is a small program that becomes prterun. A site's wrapper script is left to the agent, which
  // sees the launcher that the script starts.
  std::string start(2, '\0');
  std::ifstream(real).read(start.data(), 2);
  if (start == "#!") return "";
  return launch.kind(fs::exists(real.parent_path() / "ompi_info", ignored) ? "openmpi" : "");
}

class Forwarder {
 public:
  Forwarder(const Command& command, const Settings& environment, std::string agent)
      : environment_(environment), agent_(std::move(agent)) {
    // A colon starts another program of the same job, with options of its own.
    const Launch whole(command);
    auto start = command.begin() + std::ssize(whole.launcher);
    for (bool more = true; more;) {
      const auto end = std::find(start, command.end(), ":");
      Command words = whole.launcher;
      words.insert(words.end(), start, end);
      parts_.emplace_back(words);
      more = end != command.end();
      start = end + (more ? 1 : 0);
    }
    for (const auto& [name, value] : environment) {
      if (name.starts_with("INQUEST_") && !name.starts_with("INQUEST_FORWARD")) own_[name] = value;
    }
    own_[kPreload] = agent_;
  }

  Forwarded through(const std::string& kind, const std::string& executable) {
    for (Launch& part : parts_) keep_agent_first(part);
    if (kind == "openmpi" || kind == "hydra" || kind == "pals") name_nodes();
    if (kind == "openmpi") through_open_mpi(executable);
    if (kind == "hydra" || kind == "pals") through_mpiexec(kind == "pals");
    if (kind == "srun") through_srun();
    if (kind == "flux") through_flux();
    if (kind == "mpirun_rsh") through_mpirun_rsh();
    // Spectrum MPI builds the ranks' LD_PRELOAD itself.
    if (kind == "jsrun" || environment_.contains("SMPI_ROOT") ||
        value_in(environment_, "MPI_ROOT").find("spectrum") != std::string::npos)
      set("OMPI_LD_PRELOAD_PREPEND", with_agent(value_in(environment_, "OMPI_LD_PRELOAD_PREPEND")));

    Command words = parts_[0].launcher;
    for (const Launch& part : parts_) {
      if (&part != parts_.data()) words.emplace_back(":");
      for (const Command& option : part.options) words.insert(words.end(), option.begin(), option.end());
      words.insert(words.end(), part.program.begin(), part.program.end());
    }
    return {words, variables_};
  }

 private:
  [[nodiscard]] std::string with_agent(const std::string& preload) const {
    if (preload.find(agent_) != std::string::npos) return preload;
    return preload.empty() ? agent_ : agent_ + ':' + preload;
  }

  void put_agent_in(std::string& word) const {
    static const RE2 assignment("(?s)((?:--env=|-E)?LD_PRELOAD=)(.*)");
    std::string start;
    std::string value;
    if (RE2::FullMatch(word, assignment, &start, &value)) word = start + with_agent(value);
  }

  // Such an option would replace the agent in the ranks. The program's own arguments are not ours to change.
  void keep_agent_first(Launch& part) const {
    for (std::string& word : part.assignments) put_agent_in(word);
    for (Command& option : part.options) {
      if (option.size() == 3 && option[1] == kPreload) option[2] = with_agent(option[2]);
      if (option.size() < 3) put_agent_in(option.back());
    }
    if (part.program.empty() || fs::path(part.program[0]).filename() != "env") return;
    for (auto word = part.program.begin() + 1;
         word != part.program.end() && (as_assignment(*word) || word->starts_with('-')); ++word)
      put_agent_in(*word);
  }

  void set(const std::string& name, const std::string& value) {
    if (value_in(environment_, name) != value) variables_[name] = value;
  }

  // No rank is told the names of the other nodes, which are needed to say which of them stayed silent.
  void name_nodes() {
    static const RE2 names_file("f|(default-)?hostfile|machinefile");
    constexpr std::size_t kLongest = 16 << 10;
    const Command* option = find_option(names_file);
    const std::string path = option ? option_value(*option) : value_in(environment_, "PBS_NODEFILE");
    std::string list;
    for (const Launch& part : parts_) {
      for (const std::string& host : part.hosts()) list += host + ',';
    }
    // A pipe can be read only once.
    if (std::error_code ignored; list.empty() && fs::is_regular_file(path, ignored)) {
      std::ifstream file(path);
      for (std::string line, host; std::getline(file, line);) {
        if (std::istringstream(line.substr(0, line.find('#'))) >> host) list += host + ',';
      }
    }
    list = compress_hosts(expand_hosts(list));
    if (list.empty() || list.size() > kLongest) return;
    set(kNodeList, own_[kNodeList] = list);
  }

  Command* find_option(const RE2& name, std::string_view parameter = "") {
    Command* last = nullptr;
    for (Launch& part : parts_) {
      for (Command& option : part.options) {
        const bool fits = parameter.empty() || (option.size() == 3 && option[1] == parameter);
        if (fits && option[0].starts_with('-') && RE2::FullMatch(option_name(option), name)) last = &option;
      }
    }
    return last;
  }

  // Of ours, those that no option of that name gives yet.
  [[nodiscard]] Settings not_given(const Launch& part, std::string_view name) const {
    Settings rest = own_;
    for (const Command& option : part.options) {
      if (option_name(option) == name) rest.erase(name_in(option_value(option)));
    }
    return rest;
  }

  // The user's own preloads go along unless a launch keeps variables back and does not name this one.
  [[nodiscard]] Settings for_restricted(bool names_preload) const {
    Settings settings = own_;
    if (names_preload) settings[kPreload] = with_agent(value_in(environment_, kPreload));
    return settings;
  }

  // A parameter from the files that Open MPI reads, of which the first to have it counts.
  std::string parameter_in_files(const std::string& name, const std::string& executable) {
    static const RE2 tune("tune|am");
    std::error_code ignored;
    const std::string given_prefix = value_in(environment_, "OPAL_PREFIX");
    const fs::path prefix = given_prefix.empty()
                                ? fs::canonical(executable, ignored).parent_path().parent_path()
                                : fs::path(given_prefix);
    Command files = split(value_in(environment_, "OMPI_MCA_mca_base_param_files"), ',');
    if (files.empty()) {
      files = {value_in(environment_, "HOME") + "/.openmpi/mca-params.conf",
               prefix / "etc/openmpi-mca-params.conf"};
      if (prefix == "/usr") files.emplace_back("/etc/openmpi/openmpi-mca-params.conf");
    }
    if (const Command* option = find_option(tune)) {
      const Command tuned = split(option_value(*option), ',');
      files.insert(files.begin(), tuned.begin(), tuned.end());
    }
    const RE2 setting(fmt::format(R"re(^\s*{0}\s*=\s*(.*\S)|-mca\s+{0}\s+"?([^\s"]+))re", name));
    for (const std::string& path : files) {
      std::ifstream file(path);
      std::string found;
      for (std::string line, plain, tuned; std::getline(file, line);) {
        if (RE2::PartialMatch(line.substr(0, line.find('#')), setting, &plain, &tuned)) found = plain + tuned;
      }
      if (!found.empty()) return found;
    }
    return "";
  }

  [[nodiscard]] std::string widened_list(const std::string& list, char separator) const {
    Command items = split(list, separator);
    Settings rest = for_restricted(true);
    for (std::string& item : items) {
      put_agent_in(item);
      rest.erase(name_in(item));
    }
    for (const auto& [name, value] : rest) {
      // Open MPI 4 takes a named variable's value apart at its first '='.
      if (value.find('=') == std::string::npos) {
        items.push_back(name);
      } else if (value.find(separator) == std::string::npos && name != "INQUEST_COMMAND") {
        items.push_back(fmt::format("{}={}", name, value));
      }
    }
    return fmt::to_string(fmt::join(items, std::string(1, separator)));
  }

  // Open MPI 4 refuses -x beside mca_base_env_list, wherever that is set, so ours go the way that the user's
  // do.
  void through_open_mpi(const std::string& executable) {
    static const RE2 mca("g?(o|ompi)?mca");
    const auto parameter = [&](const std::string& name) {
      if (const Command* option = find_option(mca, name)) return option->back();
      const std::string variable = "OMPI_MCA_" + name;
      return environment_.contains(variable) ? environment_.at(variable)
                                             : parameter_in_files(name, executable);
    };
    const std::string list = parameter("mca_base_env_list");
    if (list.empty()) {
      for (Launch& part : parts_) {
        for (const auto& [name, value] : not_given(part, "x"))
          part.options.insert(part.options.begin(), {"-x", name});
      }
      return;
    }
    const std::string widened = widened_list(list, (parameter("mca_base_env_list_delimiter") + ';')[0]);
    if (Command* option = find_option(mca, "mca_base_env_list")) {
      option->back() = widened;
    } else {
      set(kEnvList, widened);
    }
  }

  // Both pass on everything, unless they are told otherwise.
  void through_mpiexec(bool is_pals) {
    static const RE2 restricting("g?env(none|list|excl)|configfile");
    static const RE2 listing("g?envlist");
    static const RE2 all_but_some("g?envexcl|configfile");
    const bool none_by_default =
        value_in(environment_, is_pals ? "PALS_ENVALL" : "HYDRA_ENV") == (is_pals ? "0" : "none");
    if (!find_option(restricting) && !none_by_default) return;
    const Command* list = find_option(listing);
    const Settings values =
        for_restricted(list ? std::ranges::count(split(option_value(*list), ','), kPreload) > 0
                            : find_option(all_but_some) != nullptr);
    std::vector<Command>& options = parts_[0].options;
    for (const auto& [name, unused] : not_given(parts_[0], is_pals ? "env" : "genv")) {
      options.insert(options.begin(), is_pals ? Command{"--env", name + '=' + values.at(name)}
                                              : Command{"-genv", name, values.at(name)});
    }
  }

  [[nodiscard]] Command widened_export(Command items) const {
    for (std::string& item : items) put_agent_in(item);
    if (!items.empty() && std::ranges::count(items, "ALL") == 0) {
      std::erase_if(items, [](const std::string& item) { return item == "NONE" || item == "NIL"; });
      for (const auto& [name, value] : own_) {
        if (std::ranges::count(items, name, name_in) == 0)
          items.push_back(name == kPreload ? fmt::format("{}={}", name, value) : name);
      }
    }
    return items;
  }

  // sbatch --export=NONE reaches srun as a variable.
  void through_srun() {
    std::string inherited = value_in(environment_, "SRUN_EXPORT_ENV");
    if (inherited.empty()) inherited = value_in(environment_, "SLURM_EXPORT_ENV");
    for (Launch& part : parts_) {
      Command* given = nullptr;
      for (Command& option : part.options) {
        if (option_name(option) == "export") given = &option;
      }
      if (given) inherited = option_value(*given);
      const Command before = exported_by({"--export=" + inherited});
      const Command items = widened_export(before);
      if (items == before) continue;
      if (!given) given = &*part.options.emplace(part.options.begin());
      *given = {fmt::format("--export={}", fmt::join(items, ","))};
    }
  }

  // Flux applies its rules in order, and a bare name brings a variable back.
  void through_flux() {
    static const RE2 filtering("env(-remove|-file)?");
    std::vector<Command>& options = parts_[0].options;
    const auto last = std::find_if(options.rbegin(), options.rend(), [](const Command& option) {
      return RE2::FullMatch(option_name(option), filtering);
    });
    if (last == options.rend()) return;
    auto next = last.base();
    for (const auto& [name, value] : not_given(parts_[0], "env"))
      next = options.insert(next, {"--env=" + name}) + 1;
  }

  // It hands these words to a remote shell unquoted.
  void through_mpirun_rsh() {
    std::vector<Command>& options = parts_[0].options;
    for (const auto& [name, value] : for_restricted(true)) {
      const auto gives = [start = name + '='](const Command& option) { return option[0].starts_with(start); };
      if (shell_quote(value) == value && std::ranges::none_of(options, gives))
        options.push_back({fmt::format("{}={}", name, value)});
    }
  }

  const Settings& environment_;
  std::string agent_;
  Settings own_;
  std::vector<Launch> parts_;
  Settings variables_;
};

// `env LD_PRELOAD=… COMMAND` would drop the agent before any launcher has started.
Command keep_agent_under_env(Command command, const std::string& agent) {
  constexpr std::string_view kAssignment = "LD_PRELOAD=";
  const std::size_t end = command.size() - Launch(command).program.size();
  for (std::size_t index = 1; index < end; ++index) {
    if (command[index].starts_with(kAssignment) && command[index].find(agent) == std::string::npos)
      command[index].insert(kAssignment.size(), agent + ":");
  }
  return command;
}

}  // namespace

Forwarded forwarded(const Command& command, const std::string& executable, const Settings& environment,
                    const std::string& agent) {
  // A launcher further on, as behind `time`, is seen to by the agent when it starts.
  if (!is_launcher(command[0])) return {keep_agent_under_env(command, agent)};
  const Launch launch(command);
  if (launch.launcher.size() == 2 && launch.launcher[1] != "run" && launch.launcher[1] != "submit")
    return {command};
  if (launch.program.empty() && launch.options.empty()) return {command};
  return Forwarder(command, environment, agent).through(kind_of(launch, executable), executable);
}

Settings own_environment() {
  Settings environment;
  for (char** entry = environ; *entry; ++entry) {
    if (auto setting = as_assignment(*entry)) environment.insert(std::move(*setting));
  }
  return environment;
}

std::string find_program(const std::string& name, const Settings& environment) {
  if (name.find('/') != std::string::npos) return name;
  for (const std::string& folder : split(value_in(environment, "PATH"), ':')) {
    if (const fs::path path = fs::path(folder) / name; access(path.c_str(), X_OK) == 0) return path;
  }
  return "";
}

}  // namespace inquest
