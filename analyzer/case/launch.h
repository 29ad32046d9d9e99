#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "collector/store/shell_quote.h"

namespace inquest {

using Command = std::vector<std::string>;

// Environment variables by name. An MCA parameter stands as its OMPI_MCA_ variable.
using Settings = std::map<std::string, std::string>;

// What a fix changes in a job's command line.
struct LaunchChange {
  Settings settings;
  Command launcher_args;
  Command program_args;
  Command tool;  // to run each rank under

  [[nodiscard]] bool empty() const {
    return settings.empty() && launcher_args.empty() && program_args.empty() && tool.empty();
  }
};

// A whole command, as a POSIX shell must be given it.
std::string shell_join(std::span<const std::string> words);

// The same as shell_join, but leading NAME=VALUE words stay assignments.
std::string shell_line(const Command& command);

// The name and the value of a NAME=VALUE word.
std::optional<std::pair<std::string, std::string>> as_assignment(const std::string& word);

// A command line, taken apart.
struct Launch {
  explicit Launch(const Command& command);

  // The value of the fact job.launcher, or empty. mpirun and mpiexec are told apart by their options, or
  // else by `vendor`, the value of mpi.vendor.
  [[nodiscard]] std::string kind(std::string_view vendor = "") const;
  [[nodiscard]] std::optional<int> ranks() const;
  [[nodiscard]] std::vector<std::string> hosts() const;  // that its options list

  Command assignments;           // leading NAME=VALUE words
  Command wrapper;               // what runs the launcher, such as `time`
  Command launcher;              // empty if the command has none; two words for `flux run`
  std::vector<Command> options;  // the launcher's, each with its values
  Command program;               // and its arguments
};

// Of one of Launch::options: "np" for -np, --np and --np=2; and its first value, or nothing.
std::string option_name(const Command& option);
std::string option_value(const Command& option);

// The items of Slurm's --export.
Command exported_by(const Command& option);

// Whether a word is the name or the path of a launcher.
bool is_launcher(std::string_view word);

// What a command line sets for its ranks: leading NAME=VALUE words, -x, --mca, -genv and their like.
Settings settings_of(const Command& command);

// Whether a command that was run in `environment` has the change already.
bool has_change(const Command& command, const Settings& environment, const LaunchChange& change);

// The line to type for `command` with the change made. `launcher` is the value of the fact job.launcher, or
// empty. An empty `command` is replaced by a typical one for that launcher.
std::string changed_launch(const Command& command, std::string_view launcher, const LaunchChange& change);

// The same as words, which may start with NAME=VALUE assignments.
Command changed_command(const Command& command, std::string_view launcher, const LaunchChange& change);

}  // namespace inquest
