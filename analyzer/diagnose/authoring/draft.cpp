#include "analyzer/diagnose/authoring/draft.h"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <sstream>

#include "analyzer/diagnose/catalogue/signature.h"
#include "analyzer/diagnose/fingerprint.h"
#include "analyzer/read/input_error.h"
#include "analyzer/read/inputs.h"
#include "analyzer/read/log/read_log.h"

namespace inquest {
namespace {

// Pasted lines are often cut off, so a long pattern misses.
constexpr std::size_t kPatternLength = 70;

LinePatterns error_patterns() {
  LinePatterns wanted;
  wanted.add(R"((?i)error|fail|fatal|abort|cannot|unable|could not|denied|invalid|exceeded|timed out)");
  return wanted;
}

// Empty if there is none.
std::string first_message(const Case& job) {
  std::vector<Message> messages = job.messages;
  for (const Process& process : job.processes) {
    messages.insert(messages.end(), process.messages.begin(), process.messages.end());
  }
  if (messages.empty()) return "";
  return std::ranges::min(messages, {}, [](const Message& message) { return message.origin.line; }).text;
}

std::string escaped(std::string text) {
  RE2::GlobalReplace(&text, R"([\\.+*?()|\[\]{}^$])", R"(\\\0)");
  return text;
}

// The start of a message, with what differs from job to job left open.
std::string pattern_for(const std::string& message) {
  std::string pattern;
  std::istringstream words(message);
  for (std::string word; pattern.size() < kPatternLength && words >> word;) {
    const bool varies = RE2::PartialMatch(word, R"(/|0x[[:xdigit:]]|[^!-~])");
    word = escaped(word);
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

// `condition` and `example` are TOML.
std::string draft(const std::string& id, const std::string& cause, const std::string& condition,
                  const std::string& example) {
  if (!RE2::FullMatch(id, "[a-z0-9]+(-[a-z0-9]+)*")) {
    throw std::invalid_argument(id + ": an ID is lower-case words joined by hyphens");
  }
  if (std::ranges::count(kCauseClasses, cause) == 0) {
    throw std::invalid_argument(
        fmt::format("{}: the cause must be one of {}", cause, fmt::join(kCauseClasses, ", ")));
  }
  return fmt::format(R"(id = "{}"
cause = "{}"
role = "{}"
title = "Say in one line what went wrong"
explain = "Say what happened, and why."
not_proven = "Say what else prints the same, and how to tell."
sources = ["Name the file that prints the message"]
likely = [{{ {} }}]

[[fix]]
who = "launch"
text = "Say what to change."

[[tests.hit]]
{}

[[tests.miss]]
log = 'Replace this with a similar message that has another cause.'
)",
                     id, cause, cause == "none" ? "harmless" : "cause", condition, example);
}

std::string draft_for_message(const std::string& id, const std::string& cause, const std::string& message) {
  return draft(id, cause, "line = " + as_toml(pattern_for(message)), "log = " + as_toml(message));
}

// The innermost function of the program that failed; empty if no frame names one.
std::string failing_function(const Diagnosis& diagnosis) {
  const Group* group = decisive_group(diagnosis);
  if (!group) return "";
  const std::vector<const Frame*> frames = telling_frames(diagnosis.first_of(*group).frames());
  return frames.empty() || frames[0]->function.empty() ? "" : bare_name(frames[0]->function);
}

}  // namespace

std::string draft_signature(const std::string& id, const std::string& cause, const std::string& log) {
  if (log.empty()) return draft_for_message(id, cause, "ERROR: replace this with the message of " + id);
  Case job;
  read_log_file(log, error_patterns(), job);
  const std::string message = first_message(job);
  if (message.empty()) throw InputError(log, "no line looks like an error");
  return draft_for_message(id, cause, message);
}

std::string draft_signature(const std::string& id, const std::string& cause, const Diagnosis& diagnosis,
                            const std::vector<std::string>& inputs) {
  // What a job with a stack prints is mostly its launcher's, and the same for any crash.
  if (const std::string function = failing_function(diagnosis); !function.empty()) {
    return draft(id, cause, fmt::format("stack = [{}]", as_toml(R"(\b)" + escaped(function))),
                 fmt::format("stack = [{}]", as_toml(function + " program")));
  }
  const std::string message = first_message(read_inputs(inputs, error_patterns()));
  return message.empty() ? draft_signature(id, cause, "") : draft_for_message(id, cause, message);
}

}  // namespace inquest
