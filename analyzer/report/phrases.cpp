#include "analyzer/report/phrases.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <set>
#include <span>

#include "analyzer/case/ascii.h"
#include "analyzer/diagnose/facts/layers.h"

namespace inquest {
namespace {

std::optional<std::int64_t> number_fact(const Case& job, std::string_view name) {
  const Fact* fact = job.facts.find(name);
  return fact ? std::optional(std::get<std::int64_t>(fact->value)) : std::nullopt;
}

std::string hosts_text(const Hosts& hosts) {
  constexpr std::size_t kLongest = 400;
  std::string list = compress_hosts(hosts);
  if (list.size() <= kLongest) return list;
  return fmt::format("{}… ({} in all)", list.substr(0, list.rfind(',', kLongest) + 1), hosts.size());
}

// A title after a colon. Only an ordinary word loses its capital, never a name.
std::string continued(std::string title) {
  static const RE2 ordinary(R"((A|An|The|No|One|Two|Too|Some|Several|More|Host|Ranks?|Memory|Nothing) )");
  re2::StringPiece start(title);
  if (RE2::Consume(&start, ordinary)) title[0] = lower(title[0]);
  return title;
}

// The processes that failed first, and in the same way: those of the first finding, where it names any.
std::vector<std::size_t> first_failed(const Diagnosis& diagnosis) {
  std::vector<std::size_t> failed;
  if (!diagnosis.findings.empty()) failed = diagnosis.findings[0].processes;
  const auto state_of = [&](std::size_t index) { return diagnosis.job.processes[index].state; };
  std::erase_if(failed, [&](std::size_t index) { return state_of(index) > State::killed; });
  if (failed.empty()) {
    if (diagnosis.groups.empty() || diagnosis.first_of(diagnosis.groups[0]).state > State::killed) return {};
    return diagnosis.groups[0].processes;
  }
  const State worst = state_of(std::ranges::min(failed, {}, state_of));
  std::erase_if(failed, [&](std::size_t index) { return state_of(index) != worst; });
  return failed;
}

}  // namespace

std::string ranges_of(const std::vector<int>& numbers) {
  std::vector<std::string> ranges;
  for (std::size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    while (last + 1 < numbers.size() && numbers[last + 1] - 1 == numbers[last]) ++last;
    ranges.push_back(first == last ? std::to_string(numbers[first])
                                   : fmt::format("{}-{}", numbers[first], numbers[last]));
  }
  constexpr std::size_t kShown = 12;
  if (ranges.size() > kShown) {
    ranges.resize(kShown);
    ranges.push_back(fmt::format("… ({} in all)", numbers.size()));
  }
  return fmt::to_string(fmt::join(ranges, ", "));
}

std::string who(const Diagnosis& diagnosis, const std::vector<std::size_t>& processes) {
  const std::vector<int> ranks = diagnosis.ranks_of(processes);
  if (ranks.size() == processes.size()) return (ranks.size() == 1 ? "rank " : "ranks ") + ranges_of(ranks);
  if (processes.size() > 1) return fmt::format("{} processes", processes.size());
  const ProcessId& id = diagnosis.job.processes[processes[0]].id;
  return (id.pid ? fmt::format("pid {}", *id.pid) : "a process") + (id.host.empty() ? "" : " on " + id.host);
}

std::string how_it_ended(const Process& process) {
  std::string text(to_string(process.state));
  if (process.state == State::running && !process.memory) return "the log does not show its end";
  if (process.state == State::waiting) text += " in MPI";
  if (process.signal)
    text += (process.state == State::killed ? " by " : " with ") + signal_name(*process.signal);
  if (process.exit_status && !process.signal) text += fmt::format(" with status {}", *process.exit_status);
  return text;
}

std::string heading_of(const Group& group, const Diagnosis& diagnosis) {
  std::set<std::size_t> awaited;
  for (const std::size_t index : group.processes) {
    if (const auto& activity = diagnosis.job.processes[index].activity)
      awaited.insert(activity->waits_for.begin(), activity->waits_for.end());
  }
  return fmt::format("{}: {}{}", capitalised(who(diagnosis, group.processes)),
                     how_it_ended(diagnosis.first_of(group)),
                     awaited.empty() ? "" : " for " + who(diagnosis, {awaited.begin(), awaited.end()}));
}

std::string headline(const Diagnosis& diagnosis) {
  std::string title = diagnosis.findings.empty() ? "No known failure fits" : diagnosis.findings[0].title;
  const std::vector<std::size_t> failed = first_failed(diagnosis);
  // Beside a silent node, the first rank on record is only the first victim.
  const Fact* only_victims = diagnosis.job.facts.find("nodes.only_victims");
  const bool about_job = !diagnosis.findings.empty() && diagnosis.findings[0].processes.empty();
  if (failed.empty() || (about_job && only_victims && std::get<bool>(only_victims->value))) return title;

  std::string subject = capitalised(who(diagnosis, failed));
  const auto size = number_fact(diagnosis.job, "job.ranks");
  if (size && subject.starts_with("Rank")) subject += fmt::format(" of {}", *size);
  const State state = diagnosis.job.processes[failed[0]].state;
  if (state == State::killed) subject += failed.size() == 1 ? " was" : " were";
  return fmt::format("{} {}: {}", subject, to_string(state), continued(title));
}

std::string label_of(const Evidence& evidence, const Case& job) {
  if (!evidence.label.empty() || !evidence.origin.source) return evidence.label;
  if (evidence.origin.line == 0) return "record";
  if (job.sources.size() == 1) return fmt::format("line {}", evidence.origin.line);
  return fmt::format("{}:{}", file_name(job.sources.at(*evidence.origin.source)), evidence.origin.line);
}

std::string_view action_of(Actor actor) {
  constexpr std::array actions = {"change the launch", "fix the program", "change the software", "resubmit",
                                  "tell the site"};
  return actions.at(static_cast<std::size_t>(actor));
}

std::string_view action_of(const Fix& fix) {
  return fix.tried ? "already tried" : action_of(fix.who);
}

std::string census_text(const Census& census) {
  if (!census.matters()) return "";
  std::string text = census.expected
                         ? fmt::format("{} of {} nodes reported", census.reported, *census.expected)
                         : counted(census.reported, "node") + " reported";
  const std::vector<int>& ranks = census.silent_ranks;
  const std::string which = fmt::format("rank{} {}", ranks.size() == 1 ? "" : "s", ranges_of(ranks));
  if (!census.silent.empty())
    return text +
           fmt::format("; silent: {}{}", hosts_text(census.silent), ranks.empty() ? "" : " (" + which + ")");
  return ranks.empty() ? text : fmt::format("{}; no record of {}", text, which);
}

std::string oddity_text(const Oddity& oddity) {
  const bool one = oddity.hosts.size() == 1;
  return fmt::format(
      "{}{} differ{} in {}: {}, where {} {}", hosts_text(oddity.hosts),
      !oddity.has_first_failure ? ""
      : one                     ? ", which failed first,"
                                : ", among them the first to fail,",
      one ? "s" : "", oddity.trait, oddity.value,
      oddity.usual_nodes == 1 ? "the other node has" : fmt::format("{} nodes have", oddity.usual_nodes),
      oddity.usual);
}

std::vector<std::string> node_lines(const Diagnosis& diagnosis, std::size_t most_oddities) {
  if (!diagnosis.census.matters()) return {};
  std::vector<std::string> lines = {census_text(diagnosis.census)};
  const std::span all(diagnosis.odd_nodes);
  for (const Oddity& oddity : all.first(std::min(all.size(), most_oddities)))
    lines.push_back(oddity_text(oddity));
  if (all.size() > most_oddities)
    lines.push_back(fmt::format("and {} more differences", all.size() - most_oddities));
  return lines;
}

std::string capitalised(std::string text) {
  if (!text.empty()) text[0] = upper(text[0]);
  return text;
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun,
                     count == 1                                    ? ""
                     : noun.ends_with("ch") || noun.ends_with('s') ? "es"
                                                                   : "s");
}

std::string joined(std::vector<std::string> parts, std::string_view separator) {
  std::erase(parts, "");
  return fmt::to_string(fmt::join(parts, separator));
}

std::string worded(std::string_view before, const std::string& value, std::string_view after) {
  return value.empty() ? "" : fmt::format("{}{}{}", before, value, after);
}

std::string_view progress_text(Progress progress) {
  constexpr std::array kWords = {"in progress", "awaited", "open", "inactive", "returned"};
  return kWords.at(static_cast<std::size_t>(progress));
}

std::string location_of(const Frame& frame) {
  std::string module(file_name(frame.module));
  if (frame.offset) module += fmt::format("{}{:#x}", module.empty() ? "" : "+", *frame.offset);
  return joined({frame.file.empty() || frame.line <= 0 ? "" : "at " + place_of(frame),
                 worded("(", joined({module, frame.inlined ? "inlined" : ""}), ")")},
                " ");
}

std::string stack_text(const Stack& stack) {
  std::string text;
  for (std::size_t depth = 0; const Frame& frame : stack)
    text += fmt::format("#{:<3} {} {}\n", depth++, frame.function.empty() ? "??" : frame.function,
                        location_of(frame));
  return text;
}

std::string clipped(const std::string& text, std::size_t bytes) {
  if (text.size() <= bytes) return text;
  std::size_t end = text.rfind('\n', bytes);
  if (end == std::string::npos || end < bytes / 2) end = bytes;
  const auto rest = std::count(text.begin() + static_cast<std::ptrdiff_t>(end), text.end() - 1, '\n');
  return text.substr(0, end) + (rest == 0 ? "…" : fmt::format("\n[{} more lines]\n", rest));
}

}  // namespace inquest
