#include "collector/recorder/probes/node_state.h"

#include <fmt/format.h>
#include <gnu/libc-version.h>
#include <sys/klog.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <sstream>

#include "collector/recorder/system.h"

namespace inquest::recorder {
namespace {

namespace fs = std::filesystem;

// The lines that hold one of the marks.
std::string lines_with(const std::string& text, std::initializer_list<std::string_view> marks,
                       std::string_view prefix = "") {
  std::string kept;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    if (std::ranges::any_of(marks, [&](auto mark) { return line.find(mark) != std::string::npos; })) {
      kept += fmt::format("{}{}\n", prefix, line);
    }
  }
  return kept;
}

}  // namespace

store::Probe read_driver_version() {
  const std::string path = "/proc/driver/nvidia/version";
  const auto text = read_file(path);
  return {.command = path, .outcome = text ? "ok" : "missing", .output = text.value_or("")};
}

store::Probe read_platform() {
  // As x86-64, Arm and POWER name a processor.
  const std::string processors =
      lines_with(read_file("/proc/cpuinfo").value_or(""), {"model name", "CPU part", "cpu\t\t:"});
  const std::string output = lines_with(read_file("/etc/os-release").value_or(""), {"PRETTY_NAME="}) +
                             fmt::format("glibc {}\n", gnu_get_libc_version()) +
                             processors.substr(0, processors.find('\n') + 1);
  return {.command = "/etc/os-release, /proc/cpuinfo", .outcome = "ok", .output = output};
}

store::Probe read_network() {
  std::string output;
  const auto add = [&](const fs::path& folder, std::initializer_list<const char*> names) {
    for (const char* name : names) {
      const std::string file = folder / name;
      output += lines_with(read_file(file).value_or(""), {""}, file + ": ");
    }
  };
  std::error_code none;
  for (const auto& adapter : fs::directory_iterator("/sys/class/infiniband", none)) {
    for (const auto& port : fs::directory_iterator(adapter.path() / "ports", none))
      add(port, {"state", "rate", "link_layer", "counters/link_downed"});
  }
  if (output.empty()) output = "no RDMA adapter in /sys/class/infiniband\n";
  for (const auto& interface : fs::directory_iterator("/sys/class/net", none)) {
    // Virtual ones come and go with containers.
    if (fs::exists(interface.path() / "device", none)) add(interface, {"operstate", "carrier_down_count"});
  }
  return {.command = "/sys/class/infiniband, /sys/class/net", .outcome = "ok", .output = output};
}

store::Probe read_fabric_manager() {
  const std::string switches = "/proc/driver/nvidia-nvswitch/devices";
  std::error_code none;
  if (fs::directory_iterator(switches, none) == fs::directory_iterator())
    return {.command = switches, .outcome = "missing"};
  const bool running = std::ranges::any_of(fs::directory_iterator("/proc", none), [](const auto& process) {
    return read_file(process.path() / "comm").value_or("").starts_with("nv-fabricmanage");
  });
  // In a container, or under hidepid, the system's own processes cannot be seen.
  const bool sees_all = read_file("/proc/2/comm") == "kthreadd\n";
  return {.command = switches + ", /proc",
          .outcome = "ok",
          .output = fmt::format("nv-fabricmanager {}\n", running    ? "is running"
                                                         : sees_all ? "is not running"
                                                                    : "cannot be seen from here")};
}

store::Probe read_kernel_log() {
  constexpr int kReadAll = 3;
  constexpr int kBufferSize = 10;
  std::string log(std::max(klogctl(kBufferSize, nullptr, 0), 1 << 20), '\0');
  const int size = klogctl(kReadAll, log.data(), static_cast<int>(log.size()));
  if (size < 0) return {.command = "syslog(2)", .outcome = "failed", .output = std::strerror(errno)};
  log.resize(size);
  return {.command = "syslog(2)",
          .outcome = "ok",
          .output = lines_with(log, {"NVRM:", "SXid", "Killed process"})};
}

store::Probe read_memory_state() {
  std::string output =
      lines_with(read_file("/proc/meminfo").value_or(""), {"MemTotal", "MemAvailable"}, "/proc/meminfo: ");
  std::istringstream groups(read_file("/proc/self/cgroup").value_or(""));
  for (std::string line; std::getline(groups, line);) {
    const bool unified = line.starts_with("0::");
    if (!unified && line.find(":memory:") == std::string::npos) continue;
    for (fs::path group = line.substr(line.find(":/") + 1);; group = group.parent_path()) {
      for (const char* name :
           {"memory.max", "memory.events", "memory.limit_in_bytes", "memory.oom_control"}) {
        const std::string file =
            (unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory") + (group / name).string();
        output += lines_with(read_file(file).value_or(""), {""}, file + ": ");
      }
      if (group == group.parent_path()) break;
    }
  }
  return {.command = "/proc/meminfo, /sys/fs/cgroup", .outcome = "ok", .output = output};
}

std::vector<store::Probe> read_state_at_start() {
  std::vector<store::Probe> probes = {read_memory_state(), read_network()};
  probes[0].name = "memory at start";
  probes[1].name = "network at start";
  return probes;
}

}  // namespace inquest::recorder
