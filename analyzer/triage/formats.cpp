#include "analyzer/triage/formats.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "analyzer/report/json_text.h"
#include "analyzer/report/phrases.h"
#include "analyzer/report/terminal.h"

namespace inquest {
namespace {

using Words = std::vector<std::string>;

constexpr std::size_t kShownInLine = 3;
constexpr std::size_t kShownSuspects = 10;

// What the jobs of a group, or of a suspect, have to say together.
struct Summary {
  Summary(const Queue& queue, const Members& members)
      : surest(&queue.entries[members[0]]),
        first_seen(timestamp(*surest)),
        last_seen(timestamp(queue.entries[members.back()])) {
    std::set<std::string> all_places;
    for (const std::size_t index : members) {
      const Entry& entry = queue.entries[index];
      if (entry.confidence < surest->confidence) surest = &entry;
      if (!entry.place.empty()) all_places.insert(entry.place);
      paths.push_back(entry.path);
    }
    places.assign(all_places.begin(), all_places.end());
    if (!surest->signature) return;
    signature = surest->signature->id;
    cause = surest->signature->cause;
    confidence = to_string(surest->confidence);
  }

  static std::string timestamp(const Entry& entry) {
    return fmt::format("{:%FT%TZ}", fmt::gmtime(entry.seen.time_since_epoch().count()));
  }

  const Entry* surest;
  std::string first_seen;
  std::string last_seen;
  std::string signature;
  std::string cause;
  std::string confidence;
  Words places;
  Words paths;
};

// A line feed in a file's name could forge a row.
std::string one_line(std::string text) {
  std::ranges::replace(text, '\n', '\r');
  return printable(text);
}

std::string some_of(Words words) {
  const std::size_t more = words.size() - std::min(words.size(), kShownInLine);
  words.resize(words.size() - more);
  return one_line(
      fmt::format("{}{}", fmt::join(words, ", "), more > 0 ? fmt::format(" and {} more", more) : ""));
}

std::string dates_of(const Summary& summary) {
  const auto minute = [](const std::string& time) { return time.substr(0, 10) + ' ' + time.substr(11, 5); };
  const std::string first = minute(summary.first_seen);
  const std::string last = minute(summary.last_seen);
  return (first == last ? first : first + " to " + last) + " UTC";
}

std::string name_of(const Hardware& hardware) {
  if (hardware.gpu.empty()) return hardware.host;
  return (hardware.gpu.starts_with("GPU-") ? "" : "GPU ") + hardware.gpu +
         (hardware.host.empty() ? "" : " on " + hardware.host);
}

std::string suspects_as_text(const Queue& queue) {
  std::string text = queue.suspects.empty() ? "" : "\nNodes and GPUs that keep failing first\n";
  for (std::size_t index = 0; index < std::min(queue.suspects.size(), kShownSuspects); ++index) {
    const Suspect& suspect = queue.suspects[index];
    text +=
        fmt::format("{:6}  {}: {}{}, {}\n", suspect.jobs.size(), one_line(name_of(suspect.hardware)),
                    counted(suspect.faults, "fault"),
                    suspect.hardware_jobs > 0 ? ", " + counted(suspect.hardware_jobs, "hardware error") : "",
                    dates_of(Summary(queue, suspect.jobs)));
  }
  if (queue.suspects.size() > kShownSuspects)
    text += fmt::format("        and {} more\n", queue.suspects.size() - kShownSuspects);
  return text;
}

// A spreadsheet runs a cell that starts like a formula, quoted or not.
std::string csv_row(const Words& cells) {
  std::string row;
  for (const std::string& raw : cells) {
    const std::string cell = one_line(raw);
    const std::size_t start = cell.find_first_not_of(' ');
    row += row.empty() ? "\"" : ",\"";
    if (start != std::string::npos && std::string_view("=+-@").find(cell[start]) != std::string_view::npos)
      row += '\'';
    for (const char letter : cell) row.append(letter == '"' ? 2 : 1, letter);
    row += '"';
  }
  return row + '\n';
}

}  // namespace

std::string to_text(const Queue& queue) {
  std::string text =
      fmt::format("{} in {}", counted(queue.entries.size(), "job"), counted(queue.groups.size(), "group"));
  if (!queue.unreadable.empty()) text += fmt::format("; {} more could not be read", queue.unreadable.size());
  text += '\n' + suspects_as_text(queue);
  for (const Members& members : queue.groups) {
    const Summary group(queue, members);
    text += fmt::format("\n{:6}  {}{}\n", members.size(), one_line(group.surest->title),
                        group.signature.empty() ? "" : fmt::format("   [{}]", group.confidence));
    if (!group.places.empty()) text += fmt::format("        in {}\n", some_of(group.places));
    const Signature* signature = group.surest->signature;
    if (members.size() > 1 && group.places.empty() && signature && signature->role != Role::cause)
      text += "        at no known place, so these may be different faults\n";
    text += fmt::format("        {}  {}  {}\n        {}\n", group.surest->fingerprint,
                        group.signature.empty() ? "-" : one_line(group.signature), dates_of(group),
                        some_of(group.paths));
  }
  if (!queue.unreadable.empty()) text += "\nNot read\n";
  for (const Entry& entry : queue.unreadable) text += "  " + one_line(entry.error) + '\n';
  return text;
}

std::string to_json(const Queue& queue) {
  Json json = {{"schema", 1}, {"jobs", queue.entries.size()}};
  for (const char* list : {"groups", "suspects", "unreadable", "warnings"}) json[list] = Json::array();
  for (const Members& members : queue.groups) {
    const Summary group(queue, members);
    json["groups"].push_back({{"fingerprint", group.surest->fingerprint},
                              {"count", members.size()},
                              {"first_seen", group.first_seen},
                              {"last_seen", group.last_seen},
                              {"signature", or_null(group.signature)},
                              {"cause", or_null(group.cause)},
                              {"confidence", or_null(group.confidence)},
                              {"title", group.surest->title},
                              {"places", group.places},
                              {"entries", group.paths}});
  }
  for (const Suspect& suspect : queue.suspects) {
    const Summary jobs(queue, suspect.jobs);
    json["suspects"].push_back({{"host", or_null(suspect.hardware.host)},
                                {"gpu", or_null(suspect.hardware.gpu)},
                                {"count", suspect.jobs.size()},
                                {"faults", suspect.faults},
                                {"hardware_errors", suspect.hardware_jobs},
                                {"first_seen", jobs.first_seen},
                                {"last_seen", jobs.last_seen},
                                {"entries", jobs.paths}});
  }
  for (const Entry& entry : queue.unreadable)
    json["unreadable"].push_back({{"entry", entry.path}, {"error", entry.error}});
  for (const Entry& entry : queue.entries) {
    for (const std::string& warning : entry.warnings)
      json["warnings"].push_back({{"entry", entry.path}, {"text", warning}});
  }
  return dumped(json);
}

std::string to_csv(const Queue& queue) {
  std::string text =
      "fingerprint,count,first_seen,last_seen,signature,cause,confidence,title,entry,seen,place,nodes,gpu,"
      "error\n";
  for (const Members& members : queue.groups) {
    const Summary group(queue, members);
    for (const std::size_t index : members) {
      const Entry& entry = queue.entries[index];
      std::string nodes;
      std::string gpu;
      for (const Hardware& hardware : entry.hardware) {
        if (hardware.gpu.empty()) nodes += (nodes.empty() ? "" : " ") + hardware.host;
        gpu += hardware.gpu;
      }
      text += csv_row({entry.fingerprint, std::to_string(members.size()), group.first_seen, group.last_seen,
                       group.signature, group.cause,
                       entry.signature ? std::string(to_string(entry.confidence)) : "", entry.title,
                       entry.path, Summary::timestamp(entry), entry.place, nodes, gpu, ""});
    }
  }
  for (const Entry& entry : queue.unreadable)
    text += csv_row({"", "", "", "", "", "", "", "", entry.path, "", "", "", "", entry.error});
  return text;
}

}  // namespace inquest
