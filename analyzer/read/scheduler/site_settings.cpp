#include "analyzer/read/scheduler/site_settings.h"

#include <re2/re2.h>

#include <cstdlib>

#include "analyzer/installation.h"
#include "collector/recorder/probes/command.h"

namespace inquest {

void apply_site_settings() {
  const std::filesystem::path prefix = installation_folder();
  // The prolog is the one reader of the file, and is not started for nothing.
  if (std::error_code ignored; !exists((prefix == "/usr" ? "/" : prefix) / "etc/inquest.conf", ignored))
    return;
  const store::Probe said = recorder::run_command({prefix / "libexec/inquest/task-prolog"}, {},
                                                  recorder::Clock::now() + std::chrono::seconds(30));
  const RE2 setting("(?m)^export (INQUEST_(?:SPOOL|SIGNATURES|DEBUG_DIRS|PROBE_TIMEOUT))=(.*)");
  re2::StringPiece rest(said.output);
  for (std::string name, value; RE2::FindAndConsume(&rest, setting, &name, &value);) {
    if (const char* own = std::getenv(name.c_str()); !own || !*own) setenv(name.c_str(), value.c_str(), 1);
  }
}

}  // namespace inquest
