#include "analyzer/diagnose/catalogue/catalogue.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <span>
#include <sstream>

#include "analyzer/case/work_ahead.h"
#include "analyzer/diagnose/catalogue/signature_file.h"
#include "analyzer/installation.h"

namespace inquest {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> signature_files(const fs::path& folder, std::vector<std::string>& problems) {
  std::vector<fs::path> files;
  try {
    if (fs::is_regular_file(folder)) return {folder};
    for (const auto& entry : fs::recursive_directory_iterator(folder)) {
      const fs::path& file = entry.path();
      const bool hidden = file.filename().string().starts_with('.');
      if (file.extension() == ".toml" && !hidden && entry.is_regular_file()) files.push_back(file);
    }
  } catch (const fs::filesystem_error& error) {
    problems.push_back(fmt::format("{}: {}", folder.string(), error.code().message()));
  }
  std::ranges::sort(files, {}, &fs::path::native);
  return files;
}

fs::path own_data() {
  return installation_folder() / "share/inquest";
}

// Parses the files on other threads, a few batches ahead of `take`, which gets them in order.
template <typename Take>
void parse_ahead(std::span<const fs::path> files, const syntax::Preparsed& known, Take take) {
  constexpr std::size_t kBatch = 24;
  const auto parse = [&](std::size_t index) {
    const auto batch = files.subspan(index * kBatch, std::min(kBatch, files.size() - (index * kBatch)));
    std::vector<SignatureFile> parsed;
    parsed.reserve(batch.size());
    for (const fs::path& file : batch) parsed.emplace_back(file, known);
    return parsed;
  };
  work_ahead((files.size() + kBatch - 1) / kBatch, parse, [&](std::size_t, auto& batch) {
    for (const SignatureFile& file : batch.get()) take(file);
  });
}

}  // namespace

Catalogue Catalogue::load(const std::vector<fs::path>& folders) {
  Catalogue catalogue;
  const syntax::Preparsed known(own_data() / "signatures.parsed");
  std::map<std::string, Signature> by_id;
  for (const fs::path& folder : folders) {
    std::map<std::string, fs::path> in_folder;
    parse_ahead(signature_files(folder, catalogue.problems), known, [&](const SignatureFile& file) {
      try {
        Signature signature = file.read(catalogue.line_patterns, catalogue.frame_patterns);
        const auto [first, is_new] = in_folder.emplace(signature.id, signature.file);
        if (!is_new) {
          throw SignatureError(
              fmt::format("{}:1: {} has the same ID", signature.file.string(), first->second.string()));
        }
        by_id.insert_or_assign(first->first, std::move(signature));
      } catch (const SignatureError& error) {
        catalogue.problems.emplace_back(error.what());
      }
    });
  }
  catalogue.signatures.reserve(by_id.size());
  for (auto& [id, signature] : by_id) catalogue.signatures.push_back(std::move(signature));

  for (const Signature& signature : catalogue.signatures) {
    for (const auto* ids : {&signature.supersedes, &signature.fixes_from}) {
      for (const std::string& id : *ids) {
        if (catalogue.find(id)) continue;
        catalogue.problems.push_back(
            fmt::format("{}:1: no signature is named {}", signature.file.string(), id));
      }
    }
  }
  return catalogue;
}

std::vector<fs::path> Catalogue::default_folders() {
  std::vector folders = {fs::weakly_canonical(own_data() / "signatures")};
  if (const char* site = std::getenv("INQUEST_SIGNATURES")) {
    std::istringstream list(site);
    for (std::string folder; std::getline(list, folder, ':');) {
      if (!folder.empty()) folders.emplace_back(folder);
    }
  }
  return folders;
}

const Signature* Catalogue::find(std::string_view id) const {
  auto found = std::ranges::lower_bound(signatures, id, std::less<>(), &Signature::id);
  if (found == signatures.end() || found->id != id) {
    found = std::ranges::find_if(signatures, [&](const Signature& signature) {
      return std::ranges::count(signature.aliases, id) > 0;
    });
  }
  return found == signatures.end() ? nullptr : &*found;
}

std::vector<const Signature::Fix*> Catalogue::fixes_of(const Signature& signature) const {
  std::vector<const Signature::Fix*> fixes;
  std::vector<const Signature*> sources = {&signature};
  for (std::size_t next = 0; next < sources.size(); ++next) {
    for (const Signature::Fix& fix : sources[next]->fixes) fixes.push_back(&fix);
    for (const std::string& id : sources[next]->fixes_from) {
      const Signature* source = find(id);
      if (source && std::ranges::count(sources, source) == 0) sources.push_back(source);
    }
  }
  return fixes;
}

}  // namespace inquest
