#pragma once

#include <functional>
#include <future>
#include <string>
#include <vector>

#include "collector/recorder/snapshot.h"
#include "collector/recorder/system.h"
#include "collector/store/rows.h"

namespace inquest::recorder {

// Describes the node as one process saw it. The probes run side by side in the background, under one
// deadline: INQUEST_PROBE_TIMEOUT, or 5 seconds.
class Probes {
 public:
  // `mpi_library` is empty if the agent saw none. The libraries' own tools, such as ompi_info, are loaded
  // from the shared file system, and say the same on every node.
  Probes(const Snapshot& process, const std::string& mpi_library, bool with_library_tools);

  [[nodiscard]] bool finished() const;

  // Those that are still running are `pending`, or past the deadline `timeout`.
  [[nodiscard]] std::vector<store::Probe> rows() const;

 private:
  void start_library_tools(const Snapshot& process, const std::string& mpi_library);
  void start(const std::string& name, std::function<store::Probe()> probe);
  void start_tool(const std::string& name, const std::vector<std::string>& command,
                  const std::string& library);

  Clock::time_point deadline_;
  std::vector<std::string> environment_;
  std::string path_;
  std::vector<std::pair<std::string, std::shared_future<store::Probe>>> running_;
};

}  // namespace inquest::recorder
