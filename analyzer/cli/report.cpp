#include "analyzer/cli/report.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <map>
#include <memory>
#include <system_error>

#include "analyzer/cli/analyze.h"
#include "analyzer/diagnose/facts/wording.h"
#include "analyzer/report/phrases.h"
#include "analyzer/report/terminal.h"
#include "analyzer/report/zip.h"

namespace inquest {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kGitHubLimit = 25'000'000;

void check_target(const ReportOptions& options) {
  const fs::path ending = fs::path(options.output).extension();
  if (ending == ".html" || ending == ".md" || ending == ".json" || ending == ".txt")
    throw std::runtime_error(options.output +
                             ": a bundle is a zip file; inquest analyze --format prints a report alone");
  std::error_code ignored;
  const fs::file_status status = fs::symlink_status(options.output, ignored);
  if (!fs::exists(status)) return;
  if (!fs::is_regular_file(status)) throw std::runtime_error(options.output + ": this is not a regular file");
  if (!options.force) throw std::runtime_error(options.output + ": the file exists; --force replaces it");
}

// Lustre and NFS have links but no RENAME_NOREPLACE; FAT is the other way round.
bool move_into_place(const char* draft, const char* path, bool replace) {
  if (replace) return std::rename(draft, path) == 0;
  return link(draft, path) == 0 ||
         (errno != EEXIST && renameat2(AT_FDCWD, draft, AT_FDCWD, path, RENAME_NOREPLACE) == 0);
}

// The name appears only once the file is whole.
void write_file(const std::string& path, const std::string& bytes, bool replace) {
  std::string draft = fs::path(path).replace_filename(".inquest-XXXXXX");
  const int descriptor = mkstemp(draft.data());
  if (descriptor < 0) throw std::system_error(errno, std::generic_category(), path);
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(fdopen(descriptor, "wb"), &std::fclose);
  const bool done = file && std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size() &&
                    std::fflush(file.get()) == 0 && fsync(descriptor) == 0 &&
                    move_into_place(draft.c_str(), path.c_str(), replace);
  const int error = errno;
  unlink(draft.c_str());
  if (!done) throw std::system_error(error, std::generic_category(), path);
}

}  // namespace

void show_replacements(const std::vector<Replacement>& replacements, bool all) {
  constexpr std::size_t kShown = 4;
  std::map<Private, std::vector<std::string>> by_kind;
  for (const auto& [kind, original, stand_in] : replacements)
    by_kind[kind].push_back(kind == Private::secret ? stand_in : fmt::format("{} -> {}", original, stand_in));
  if (!by_kind.empty()) fmt::print(stderr, "Replaced (this list is not in the report):\n");
  for (auto& [kind, items] : by_kind) {
    if (const std::size_t count = items.size(); !all && count > kShown + 1) {
      items.resize(kShown);
      items.push_back(fmt::format("and {} more", count - kShown));
    }
    const std::string separator = all ? '\n' + std::string(23, ' ') : ", ";
    fmt::print(stderr, "  {:<20} {}\n", to_string(kind),
               printable(fmt::to_string(fmt::join(items, separator))));
  }
}

int report(const ReportOptions& options) {
  check_target(options);
  const Catalogue catalogue = load_catalogue();
  const Report made =
      make_report(gather_job(options.job, options.inputs, catalogue), catalogue, options.audience);
  const std::string bytes = to_zip(made);
  write_file(options.output, bytes, options.force);
  show_replacements(made.replacements, options.list_all);
  for (const std::string& warning : made.material.warnings) complain(warning);
  if (bytes.size() > kGitHubLimit) complain("this is more than the 25 MB that GitHub takes");
  fmt::print("{}\nWrote {} ({}). {}\n", printable(headline(made.diagnosis)), printable(options.output),
             size_text(bytes.size()), made.redaction_note());
  return 0;
}

}  // namespace inquest
