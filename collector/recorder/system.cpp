#include "collector/recorder/system.h"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <sstream>

namespace inquest::recorder {

std::int64_t wall_time() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

std::optional<std::string> read_file(const std::string& path) {
  const std::ifstream file(path);
  if (!file) return std::nullopt;
  std::ostringstream text;
  text << file.rdbuf();
  return std::move(text).str();
}

std::vector<std::string> process_status(pid_t pid) {
  const std::string line = read_file("/proc/" + std::to_string(pid) + "/stat").value_or("");
  const std::size_t name_end = line.rfind(')');
  if (name_end == std::string::npos) return {};
  std::istringstream words(line.substr(name_end + 1));
  std::vector<std::string> fields(3);
  std::copy(std::istream_iterator<std::string>(words), {}, std::back_inserter(fields));
  constexpr std::size_t kFields = 53;
  fields.resize(kFields, "0");
  return fields;
}

std::vector<pid_t> lineage_of(pid_t pid) {
  std::vector<pid_t> lineage;
  while (pid > 1 && lineage.size() < 64) {
    lineage.push_back(pid);
    const auto status = process_status(pid);
    pid = status.empty() ? 0 : std::stoi(status[4]);
  }
  return lineage;
}

std::optional<double> seconds_in(const std::string& text) {
  char* end = nullptr;
  const double number = std::strtod(text.c_str(), &end);
  std::string unit;
  std::getline(std::istringstream(end) >> std::ws, unit, '\r');
  const double seconds = unit.empty() || unit == "s"    ? number
                         : unit == "m" || unit == "min" ? number * 60
                         : unit == "h"                  ? number * 3600
                                                        : 0;
  return seconds > 0 ? std::optional(std::min(seconds, 1e9)) : std::nullopt;
}

std::optional<Clock::duration> duration_option(const char* variable) {
  const char* text = std::getenv(variable);
  const std::optional<double> seconds = seconds_in(text ? text : "");
  if (!seconds) return std::nullopt;
  return std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(*seconds));
}

}  // namespace inquest::recorder
