#include "analyzer/read/bundle/bundle.h"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>

#include <filesystem>
#include <fstream>
#include <memory>
#include <sstream>

#include "analyzer/read/input_error.h"
#include "collector/store/record_file.h"

namespace inquest {
namespace {

constexpr int kMostFiles = 100'000;
constexpr std::size_t kBlock = 1 << 16;

class Zip {
 public:
  Zip(const std::string& path, std::int64_t most_bytes) : path_(path), most_bytes_(most_bytes) {
    // By its directory, which is at the end: a download that was cut off must not pass for a smaller case.
    archive_read_support_format_zip_seekable(get());
    if (archive_read_open_filename(get(), path.c_str(), kBlock) != ARCHIVE_OK)
      throw InputError(path, "the bundle is cut off or damaged");
  }

  // The name of the next regular file.
  std::optional<std::string> next_file() {
    for (archive_entry* entry = nullptr;;) {
      const int status = archive_read_next_header(get(), &entry);
      if (status == ARCHIVE_EOF) return std::nullopt;
      if (status < ARCHIVE_WARN) fail();
      if (archive_file_count(get()) > kMostFiles)
        throw InputError(path_, "the bundle has more than the limit of 100,000 files");
      declared_ = archive_entry_size(entry);
      const char* name = archive_entry_pathname(entry);
      if (name && archive_entry_filetype(entry) == AE_IFREG) return name;
    }
  }

  std::string contents() {
    check_room(declared_);
    std::string bytes;
    std::string block(kBlock, '\0');
    while (const la_ssize_t size = archive_read_data(get(), block.data(), block.size())) {
      if (size < 0) fail();
      check_room(size);
      expanded_ += size;
      bytes.append(block, 0, size);
    }
    return bytes;
  }

 private:
  archive* get() { return archive_.get(); }

  void check_room(std::int64_t bytes) const {
    if (bytes > most_bytes_ - expanded_)
      throw InputError(path_, fmt::format("the bundle expands past the limit of {} MiB", most_bytes_ >> 20));
  }

  [[noreturn]] void fail() {
    const char* reason = archive_error_string(get());
    throw InputError(path_,
                     std::string("the bundle is damaged: ") + (reason ? reason : "no reason is given"));
  }

  const std::string& path_;
  std::int64_t most_bytes_;
  std::unique_ptr<archive, decltype(&archive_read_free)> archive_{archive_read_new(), &archive_read_free};
  std::int64_t declared_ = 0;
  std::int64_t expanded_ = 0;
};

}  // namespace

bool is_bundle(const std::string& path) {
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) return false;
  constexpr std::size_t kFirstName = 30;  // its offset in a zip file
  std::string start(kFirstName + kBundleFolder.size(), '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  return start.starts_with("PK\3\4") && start.ends_with(kBundleFolder);
}

Material read_bundle(const std::string& path, std::int64_t most_bytes) {
  Material material;
  Zip zip(path, most_bytes);
  while (const auto file = zip.next_file()) {
    if (!file->starts_with(kBundleFolder)) continue;
    const std::string name = file->substr(kBundleFolder.size());
    if (name == kMergedRecord) {
      try {
        material.record = store::deserialize(zip.contents());
      } catch (const store::StoreError& error) {
        throw InputError(path, name + ": " + error.what());
      }
    } else if (name == kBundleWarnings) {
      std::istringstream lines(zip.contents());
      for (std::string line; material.warnings.size() < kMostFiles && std::getline(lines, line);)
        material.warnings.push_back(line);
    } else if (name.ends_with(".log") && name.find('/') == std::string::npos) {
      material.logs.push_back({name, zip.contents()});
    }
  }
  if (material.record.nodes.empty() && material.logs.empty())
    throw InputError(path, "the bundle has neither a record nor a log");
  return material;
}

}  // namespace inquest
