#include "collector/recorder/node_row.h"

#include <fmt/format.h>
#include <sys/utsname.h>

#include <cstdlib>

#include "collector/agent/flight/rendezvous.h"
#include "collector/recorder/rows/describe.h"
#include "collector/recorder/rows/environment.h"
#include "collector/recorder/system.h"
#include "collector/store/record_file.h"
#include "collector/symbols/places.h"

namespace inquest::recorder {
namespace {

// As `inquest run` was given it, or else the launcher among the process's ancestors.
store::Words launch_command(const Client& client) {
  if (const char* given = std::getenv("INQUEST_COMMAND")) {
    std::string joined = given;
    std::ranges::replace(joined, flight::kWordSeparator, '\0');
    return store::split_words(joined);
  }
  // A launcher's line is then no longer as the user typed it.
  if (std::getenv("INQUEST_JOB")) return {};
  for (const pid_t pid : lineage_of(client.pid())) {
    store::Words command = store::split_words(read_file(fmt::format("/proc/{}/cmdline", pid)).value_or(""));
    const std::string_view name = command.empty() ? "" : file_name(command[0]);
    for (const char* launcher : {"mpirun", "mpiexec", "orterun", "prterun"}) {
      if (name.starts_with(launcher)) return command;
    }
  }
  return {};
}

}  // namespace

store::Node node_row(const Client& first) {
  utsname system{};
  uname(&system);
  std::string host = system.nodename;
  std::ranges::replace(host, '/', '-');
  return {.id = kNodeId,
          .host = host,
          .job = text_of(first.record().job),
          .command = without_secrets(launch_command(first)),
          .system = fmt::format("{} {} {}", system.sysname, system.release, system.machine),
          .reason = "death",
          .started = first.record().started,
          .booted = wall_time() - std::chrono::nanoseconds(Clock::now().time_since_epoch()).count()};
}

}  // namespace inquest::recorder
