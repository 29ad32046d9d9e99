#include "analyzer/diagnose/authoring/draft.h"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <sstream>

#include "analyzer/diagnose/catalogue/signature.h"
#include "analyzer/read/input_error.h"
#include "analyzer/read/log/read_log.h"

namespace inquest {
namespace {

// Pasted lines are often cut off, so a long pattern misses.
constexpr std::size_t kPatternLength = 70;

std::string first_error(const std::string& log) {
  LinePatterns wanted;
  wanted.add(R"((?i)error|fail|fatal|abort|cannot|unable|could not|denied|invalid|exceeded|timed out)");
  Case job;
  read_log_file(log, wanted, job);
  std::vector<Message> messages = job.messages;
  for (const Process& process : job.processes) {
    messages.insert(messages.end(), process.messages.begin(), process.messages.end());
  }
  if (messages.empty()) throw InputError(log, "no line looks like an error");
  return std::ranges::min(messages, {}, [](const Message& message) { return message.origin.line; }).text;
}

// The start of a message, with what differs from job to job left open.
std::string pattern_for(const std::string& message) {
  std::string pattern;
  std::istringstream words(message);
  for (std::string word; pattern.size() < kPatternLength && words >> word;) {
    const bool varies = RE2::PartialMatch(word, R"(/|0x[[:xdigit:]]|[^!-~])");
    RE2::GlobalReplace(&word, R"([\\.+*?()|\[\]{}^$])", R"(\\\0)");
    RE2::GlobalReplace(&word, R"(\d+)", R"(\\d+)");
    pattern += (pattern.empty() ? "" : " ") + (varies ? R"(\S+)" : word);
  }
  return pattern;
}

std::string as_toml(const std::string& text) {
  std::ostringstream out;
  out << toml::value(text);
  return out.str();
}

}  // namespace

std::string draft_signature(const std::string& id, const std::string& cause, const std::string& log) {
  if (!RE2::FullMatch(id, "[a-z0-9]+(-[a-z0-9]+)*")) {
    throw std::invalid_argument(id + ": an ID is lower-case words joined by hyphens");
  }
  if (std::ranges::count(kCauseClasses, cause) == 0) {
    throw std::invalid_argument(
        fmt::format("{}: the cause must be one of {}", cause, fmt::join(kCauseClasses, ", ")));
  }
  const std::string message =
      log.empty() ? "ERROR: replace this with the message of " + id : first_error(log);
  return fmt::format(R"(id = "{}"
cause = "{}"
role = "{}"
title = "Say in one line what went wrong"
explain = "Say what happened, and why."
not_proven = "Say what else prints the same, and how to tell."
sources = ["Name the file that prints the message"]
likely = [{{ line = {} }}]

[[fix]]
who = "launch"
text = "Say what to change."

[[tests.hit]]
log = {}

[[tests.miss]]
log = 'Replace this with a similar message that has another cause.'
)",
                     id, cause, cause == "none" ? "harmless" : "cause", as_toml(pattern_for(message)),
                     as_toml(message));
}

}  // namespace inquest
