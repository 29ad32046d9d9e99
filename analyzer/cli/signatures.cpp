#include "analyzer/cli/signatures.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <iostream>
#include <set>

#include "analyzer/cli/analyze.h"
#include "analyzer/cli/signature_listing.h"
#include "analyzer/diagnose/authoring/draft.h"
#include "analyzer/diagnose/authoring/examples.h"
#include "analyzer/diagnose/catalogue/search.h"
#include "analyzer/read/input_error.h"
#include "analyzer/report/terminal.h"

namespace inquest {
namespace {

namespace fs = std::filesystem;

const Signature& named(const std::string& id, const Catalogue& catalogue) {
  if (const Signature* signature = catalogue.find(id)) return *signature;
  const auto hits = search(catalogue, id);
  throw std::invalid_argument(fmt::format("no signature is named {}{}", id,
                                          hits.empty() ? "" : "; the nearest is " + hits[0].signature->id));
}

int print_list(const SignatureList& signatures, const SignatureOptions& options) {
  fmt::print("{}",
             options.format == "json" ? signatures_as_json(signatures) : signatures_as_table(signatures));
  return 0;
}

// Whether a file, or a message that starts with one, is one of the paths or lies under one.
bool is_under(const std::string& text, const std::vector<fs::path>& paths) {
  return std::ranges::any_of(paths, [&](const std::string& path) {
    return text == path || text.starts_with(path + '/') || text.starts_with(path + ':');
  });
}

}  // namespace

int list_signatures(const SignatureOptions& options) {
  const Catalogue catalogue = load_catalogue();
  SignatureList listed;
  for (const Signature& signature : catalogue.signatures) {
    if (options.cause.empty() || signature.cause == options.cause) listed.push_back(&signature);
  }
  std::ranges::stable_sort(listed, {}, &Signature::cause);
  return print_list(listed, options);
}

int show_signatures(const SignatureOptions& options) {
  const Catalogue catalogue = load_catalogue();
  const Signature& signature = named(options.words.at(0), catalogue);
  fmt::print("{}", options.format == "json" ? signature_as_json(signature, catalogue)
                                            : signature_as_text(signature, catalogue));
  return 0;
}

int search_signatures(const SignatureOptions& options) {
  const Catalogue catalogue = load_catalogue();
  std::string text = fmt::to_string(fmt::join(options.words, " "));
  if (text == "-") text.assign(std::istreambuf_iterator(std::cin), {});
  SignatureList found;
  for (const SearchHit& hit : search(catalogue, text)) {
    if (found.size() < options.limit) found.push_back(hit.signature);
  }
  if (found.empty()) fmt::print(stderr, "No signature has any of these words.\n");
  return print_list(found, options);
}

int test_signatures(const SignatureOptions& options) {
  std::vector<fs::path> folders = Catalogue::default_folders();
  std::vector<fs::path> paths;
  std::vector<std::string> ids;
  for (const std::string& word : options.words) {
    if (fs::exists(word)) {
      folders.push_back(paths.emplace_back(fs::canonical(word)));
    } else {
      ids.push_back(word);
    }
  }
  const Catalogue catalogue = Catalogue::load(folders);
  std::set<std::string> failures;
  for (const std::string& problem : catalogue.problems) {
    if (options.words.empty() || is_under(problem, paths)) {
      failures.insert(problem);
    } else {
      complain(problem);
    }
  }
  for (std::string& id : ids) id = named(id, catalogue).id;

  int passed = 0;
  for (const Signature& signature : catalogue.signatures) {
    if (!options.words.empty() && !is_under(signature.file, paths) &&
        std::ranges::count(ids, signature.id) == 0)
      continue;
    const TestResult result = test_signature(signature, catalogue);
    passed += result.passed;
    failures.insert(result.failures.begin(), result.failures.end());
  }
  if (passed == 0 && failures.empty()) throw std::invalid_argument("there is no signature to test");
  for (const std::string& failure : failures) fmt::print("{}\n", printable(failure));
  fmt::print("{} passed, {} failed\n", passed, failures.size());
  return failures.empty() ? 0 : 1;
}

int new_signature(const SignatureOptions& options) {
  const std::string& id = options.words.at(0);
  const std::string draft =
      draft_signature(id, options.cause.empty() ? "application" : options.cause, options.log);
  const std::string path = (fs::path(options.folder) / (id + ".toml")).string();
  fs::create_directories(options.folder);
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "wx"), &std::fclose);
  if (!file || std::fputs(draft.c_str(), file.get()) < 0 || std::fflush(file.get()) != 0) {
    throw InputError(path, std::strerror(errno));
  }
  fmt::print("Wrote {}. Edit it, then run:\n  inquest signatures test {}\n", path, shell_quote(path));
  return 0;
}

int list_facts(const SignatureOptions& options) {
  fmt::print("{}", options.format == "json" ? facts_as_json() : facts_as_table());
  return 0;
}

}  // namespace inquest
