#include "analyzer/read/inputs.h"

#include <fmt/format.h>

#include <filesystem>

#include "analyzer/read/bundle/bundle.h"
#include "analyzer/read/bundle/log_excerpt.h"
#include "analyzer/read/input_error.h"
#include "analyzer/read/log/read_log.h"
#include "analyzer/read/record/case_folder.h"
#include "collector/store/merger.h"
#include "collector/store/record_file.h"

namespace inquest {
namespace {

// A pipe can be read only once, and holds a log.
bool is_case_file(const std::filesystem::path& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return false;
  try {
    return path.extension() == store::kExtension || store::looks_like_database(path);
  } catch (const store::StoreError& error) {
    throw InputError(path, error.what());
  }
}

enum class InputKind { folder, case_file, bundle, log };

InputKind kind_of(const std::string& path) {
  if (path == "-") return InputKind::log;
  if (std::error_code ignored; std::filesystem::is_directory(path, ignored)) return InputKind::folder;
  if (is_case_file(path)) return InputKind::case_file;
  return is_bundle(path) ? InputKind::bundle : InputKind::log;
}

// Reads the records of an input that is no bundle, and returns its logs.
std::vector<std::string> read_records(const std::string& path, InputKind kind, Case& into) {
  // As a failed export or the wrong stream leaves it; otherwise it would pass for a job with no known
  // failure.
  if (std::error_code ignored; kind == InputKind::log && std::filesystem::file_size(path, ignored) == 0)
    into.warnings.push_back(path + " is empty");
  if (kind == InputKind::log) return {path};
  if (kind == InputKind::folder) return read_case_folder(path, into);
  read_case_file(path, into);
  return {};
}

}  // namespace

Case read_inputs(const std::vector<std::string>& paths, const LinePatterns& wanted) {
  check_one_job(paths);
  Case job;
  std::vector<std::string> logs;
  for (const std::string& path : paths) {
    if (const InputKind kind = kind_of(path); kind == InputKind::bundle) {
      read_material(read_bundle(path), wanted, job);
    } else {
      for (std::string& log : read_records(path, kind, job)) logs.push_back(std::move(log));
    }
  }
  // Logs come last, to join the processes that the records have described.
  for (const std::string& log : logs) read_log_file(log, wanted, job);
  return job;
}

Material gather_inputs(const std::vector<std::string>& paths, const LinePatterns& wanted) {
  check_one_job(paths);
  Material all;
  store::Merger merger;
  RepeatedProbes probes;
  const auto add_log = [&](std::string text) {
    // A file's own name may tell who or what it is about.
    all.logs.push_back({fmt::format("output-{}.log", all.logs.size() + 1), std::move(text)});
  };
  for (const std::string& path : paths) {
    const InputKind kind = kind_of(path);
    if (kind == InputKind::bundle) {
      Material bundle = read_bundle(path);
      merger.add(std::move(bundle.record));
      for (Log& log : bundle.logs) add_log(std::move(log.text));
      all.warnings.insert(all.warnings.end(), bundle.warnings.begin(), bundle.warnings.end());
      continue;
    }
    // The reader decides which files of a folder belong to the job, and warns of the others by their paths.
    const auto merge = [&](const std::string& /*file*/, store::Record record) {
      probes.shorten(record);
      merger.add(std::move(record));
    };
    Case read;
    const std::vector<std::string> logs = kind == InputKind::folder
                                              ? read_case_folder(path, read.warnings, merge)
                                              : read_records(path, kind, read);
    for (const std::string& log : logs) add_log(excerpt_of_log(log, wanted, all.warnings));
    for (const std::string& file : read.sources) merge(file, store::read_record(file));
    const std::string folder = std::filesystem::path(path) / "";
    for (const std::string& warning : read.warnings) {
      if (warning.starts_with(folder)) all.warnings.push_back(warning.substr(folder.size()));
    }
  }
  all.record = merger.take();
  return all;
}

}  // namespace inquest
