#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>

#include "collector/recorder/node_file.h"
#include "collector/recorder/probes/probes.h"
#include "collector/recorder/rows/describe.h"

namespace inquest::recorder {

// One record in the making. It looks at processes, and publishes again whenever it has learnt more.
class Inquiry {
 public:
  Inquiry(store::Node node, const std::string& folder, std::vector<store::Probe> at_start, Modules& modules);

  // Describes processes that are dying or gone, in place of any earlier look at them.
  void look_at_dead(std::span<Client* const> clients);

  // Has live processes sample their threads, and describes them. Those that start dying are left out.
  void look_at_living(std::span<Client* const> clients);

  [[nodiscard]] bool has_seen(const Client& client) const { return parts_.contains(client.pid()); }

  // Once; it does not wait.
  void start_probes(const Client& client, bool with_library_tools);
  void set_reason(const char* reason) { node_.reason = reason; }

  // Writes the file if there is news: first with offsets only, so that stacks are safe before the slow parts.
  void publish();

  [[nodiscard]] bool is_snapshot() const { return node_.reason == "snapshot"; }
  [[nodiscard]] bool complete() const { return node_.complete != 0 && !changed_; }
  [[nodiscard]] const NodeFile& file() const { return file_; }
  [[nodiscard]] const std::string& error() const { return error_; }  // empty if the file was written
  [[nodiscard]] std::vector<std::string> unanswered_probes() const;

 private:
  void describe_all(std::span<Client* const> clients);
  void write(bool with_names);

  store::Node node_;
  NodeFile file_;
  std::vector<store::Probe> at_start_;
  Modules& modules_;
  StackTable stacks_;
  store::SharedRows shared_;
  std::map<pid_t, store::Record> parts_;
  std::optional<Probes> probes_;
  std::vector<Client*> unasked_;  // whose drivers have yet to be asked
  bool changed_ = false;
  bool written_ = false;
  std::string error_;
};

}  // namespace inquest::recorder
