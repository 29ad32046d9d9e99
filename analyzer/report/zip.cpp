#include "analyzer/report/zip.h"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>

#include <memory>
#include <stdexcept>

#include "analyzer/read/bundle/bundle.h"
#include "analyzer/report/html.h"
#include "analyzer/report/json.h"
#include "analyzer/report/markdown.h"
#include "analyzer/report/phrases.h"
#include "analyzer/report/terminal.h"
#include "collector/store/record_file.h"

namespace inquest {
namespace {

constexpr const char* kReadMe = R"({}

report.html   The report, for a browser
report.md     The same, to paste into an issue
report.json   The diagnosis, for scripts
case.sqlite   All that was recorded, if the job ran under Inquest; `sqlite3 case.sqlite .schema` explains it
*.log         The job's output

`inquest analyze` reads this folder, or its zip file, without the job's binaries.
Written by Inquest {}. {}
)";

class ZipWriter {
 public:
  ZipWriter() {
    const auto append = [](archive*, void* bytes, const void* block, std::size_t size) {
      static_cast<std::string*>(bytes)->append(static_cast<const char*>(block), size);
      return static_cast<la_ssize_t>(size);
    };
    check(archive_write_set_format_zip(get()));
    check(archive_write_set_bytes_in_last_block(get(), 1));
    check(archive_write_open(get(), &bytes_, nullptr, append, nullptr));
  }

  // With no owner and a fixed date, so that the same case gives the same bytes.
  void add(const std::string& name, const std::string& contents) {
    constexpr std::time_t kDate = 946'728'000;
    const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(archive_entry_new(),
                                                                              &archive_entry_free);
    archive_entry_copy_pathname(entry.get(), (std::string(kBundleFolder) + name).c_str());
    archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
    archive_entry_set_size(entry.get(), std::ssize(contents));
    archive_entry_set_mtime(entry.get(), kDate, 0);
    check(archive_write_header(get(), entry.get()));
    check(archive_write_data(get(), contents.data(), contents.size()));
  }

  std::string finish() {
    check(archive_write_close(get()));
    return std::move(bytes_);
  }

 private:
  archive* get() { return archive_.get(); }

  void check(la_ssize_t status) {
    if (status < 0)
      throw std::runtime_error(fmt::format("cannot make the zip file: error {}", archive_errno(get())));
  }

  std::string bytes_;
  std::unique_ptr<archive, decltype(&archive_write_free)> archive_{archive_write_new(), &archive_write_free};
};

}  // namespace

std::string to_zip(const Report& report) {
  const Material& material = report.material;
  ZipWriter zip;
  zip.add("README.txt", fmt::format(kReadMe, printable(headline(report.diagnosis)), INQUEST_VERSION,
                                    report.redaction_note()));
  zip.add("report.html", to_html(report));
  zip.add("report.md", to_markdown(report));
  zip.add("report.json", to_json(report.diagnosis));
  if (!material.record.nodes.empty()) zip.add(kMergedRecord, store::serialize(material.record));
  for (const Log& log : material.logs) zip.add(log.name, log.text);
  if (!material.warnings.empty())
    zip.add(kBundleWarnings, fmt::format("{}\n", fmt::join(material.warnings, "\n")));
  return zip.finish();
}

}  // namespace inquest
