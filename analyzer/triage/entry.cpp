#include "analyzer/triage/entry.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "analyzer/diagnose/facts/layers.h"
#include "analyzer/diagnose/fingerprint.h"
#include "analyzer/read/bundle/bundle.h"
#include "analyzer/read/input_error.h"
#include "analyzer/read/inputs.h"
#include "analyzer/triage/queue.h"
#include "collector/store/record_file.h"

namespace inquest {

namespace fs = std::filesystem;
using std::chrono::seconds;

bool is_case_folder(const std::string& path) {
  return fs::is_directory(path) && std::ranges::any_of(list_entries({path}), [](const std::string& file) {
           return file.ends_with(store::kExtension);
         });
}

// Opening a pipe or a device could block the whole queue.
std::vector<std::string> inputs_of(const std::string& path) {
  if (fs::is_regular_file(path) || is_case_folder(path)) return {path};
  if (!fs::is_directory(path))
    throw InputError(path, fs::exists(path) ? "this is neither a file nor a folder" : "it leads nowhere");
  std::vector<std::string> inputs = list_entries({path});
  std::erase_if(inputs, [](const std::string& input) {
    std::error_code ignored;
    return !fs::is_regular_file(input, ignored) &&
           !(fs::is_directory(input, ignored) && is_case_folder(input));
  });
  if (inputs.empty()) throw InputError(path, "the folder has no case and no log");
  return inputs;
}

Case read_what_can_be(std::vector<std::string>& inputs, const LinePatterns& wanted) {
  try {
    return read_inputs(inputs, wanted);
  } catch (const InputError&) {
    if (inputs.size() == 1) throw;
    std::vector<std::string> readable;
    std::vector<std::string> warnings;
    for (const std::string& input : inputs) {
      try {
        read_inputs({input}, wanted);
        readable.push_back(input);
      } catch (const InputError& error) {
        warnings.emplace_back(error.what());
      }
    }
    if (readable.empty()) throw;
    inputs = std::move(readable);
    Case job = read_inputs(inputs, wanted);
    job.warnings.insert(job.warnings.end(), warnings.begin(), warnings.end());
    return job;
  }
}

namespace {

std::string program_of(const Case& job) {
  if (const Fact* program = job.facts.find("job.program"))
    return std::string(file_name(to_string(program->value)));
  const Command program = job.commands.empty() ? Command() : Launch(job.commands.back()).program;
  return program.empty() ? "" : std::string(file_name(program[0]));
}

std::vector<std::string> hosts_of(const Case& job, const std::vector<Hardware>& hardware) {
  std::set<std::string> hosts;
  for (const Process& process : job.processes) hosts.insert(process.id.host);
  for (const Hardware& each : hardware) hosts.insert(each.host);
  hosts.erase("");
  return {hosts.begin(), hosts.end()};
}

// A copy changes a file's time, but not a record's.
std::chrono::sys_seconds time_of(const Case& job, const std::vector<std::string>& inputs) {
  std::int64_t latest = 0;
  for (const Process& process : job.processes) {
    latest = std::max(latest, process.ended_at.value_or(0));
    if (process.activity && !process.activity->history.empty())
      latest = std::max(latest, process.activity->history.back().time);
  }
  if (latest > 0) return std::chrono::sys_seconds(duration_cast<seconds>(std::chrono::nanoseconds(latest)));
  auto written = fs::file_time_type::min();
  for (const std::string& input : inputs) written = std::max(written, fs::last_write_time(input));
  return floor<seconds>(std::chrono::file_clock::to_sys(written));
}

std::string place_in(const Stack& stack) {
  const std::vector<const Frame*> frames = telling_frames(stack);
  if (frames.empty()) return "";
  const Frame& frame = *frames[0];
  const std::string name = bare_name(frame.function);
  if (name.empty()) return place_of(frame);
  return frame.line > 0 ? fmt::format("{} ({})", name, place_of(frame)) : name;
}

// Each redacted bundle numbers its nodes and GPUs from one.
bool is_stand_in(const Hardware& hardware) {
  static const RE2 host(R"(host\d+|198\.18\.[\d.]+)");
  return RE2::FullMatch(hardware.host, host) || hardware.gpu.starts_with("GPU-00000000-");
}

// A case drops the output that no signature asks for, and that may be all that sets two unknown failures
// apart.
std::string digest_of_text(const std::vector<std::string>& inputs, const LinePatterns& wanted) {
  std::string text;
  for (const Log& log : gather_inputs(inputs, wanted).logs) text += log.text + '\n';
  return text.empty() ? "" : '-' + digest_of(vocabulary_of(text)).substr(0, 8);
}

}  // namespace

Entry read_entry(const std::string& path, const Catalogue& catalogue, const Keep& keep) {
  try {
    std::vector<std::string> inputs = inputs_of(path);
    Diagnosis diagnosis = diagnose(read_what_can_be(inputs, catalogue.line_patterns), catalogue);
    Entry entry{.path = path,
                .warnings = diagnosis.job.warnings,
                .seen = time_of(diagnosis.job, inputs),
                .fingerprint = diagnosis.fingerprint,
                .hardware = hardware_of(diagnosis)};
    std::erase_if(entry.hardware, [&](const Hardware& hardware) {
      return is_stand_in(hardware) && std::ranges::any_of(inputs, is_bundle);
    });
    entry.program = program_of(diagnosis.job);
    entry.hosts = hosts_of(diagnosis.job, entry.hardware);
    if (const Group* group = decisive_group(diagnosis))
      entry.place = place_in(diagnosis.first_of(*group).frames());
    if (diagnosis.findings.empty()) {
      entry.title = "No known failure fits";
      if (entry.place.empty()) entry.fingerprint += digest_of_text(inputs, catalogue.line_patterns);
    } else {
      const Finding& best = diagnosis.findings[0];
      entry.signature = best.signature;
      entry.confidence = best.confidence;
      entry.title = best.title;
    }
    if (keep) keep(std::move(inputs), std::move(diagnosis));
    return entry;
  } catch (const InputError& error) {
    return {.path = path, .error = error.what()};
  } catch (const std::exception& error) {
    return {.path = path, .error = path + ": " + error.what()};
  }
}

}  // namespace inquest
