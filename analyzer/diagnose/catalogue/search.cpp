#include "analyzer/diagnose/catalogue/search.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>
#include <numeric>

#include "analyzer/case/ascii.h"

namespace inquest {
namespace {

// A word that is rare in the catalogue counts for much, so common English must be left out by name.
constexpr std::string_view kCommonWords =
    "a about after again all also always am an and another any are as at be because been before below "
    "between "
    "both but by can could did do does done each either else even every find first for found from get give "
    "had "
    "has have he hello here how however i if in into is it its just know like look make may me might more "
    "most "
    "my need no nor not now of on once one only or other our out over own please same see seem should since "
    "so "
    "some still such than thank that the their them then there these they think this those through to too "
    "try "
    "two under until up us use used using very want was way we well were what when where whether which while "
    "who why will with within without work would you your";

// Only so far that "requests" finds "request", and "crashed" finds "crashes".
void stem(std::string& word) {
  for (const std::string_view ending : {"ing", "ed", "es", "s", "e"}) {
    if (word.size() < ending.size() + 3 || !word.ends_with(ending) || word.ends_with("ss")) continue;
    word.resize(word.size() - ending.size());
    return;
  }
}

template <typename Visit>
void each_word(std::string_view text, Visit visit) {
  std::string word;
  for (std::size_t index = 0; index <= text.size(); ++index) {
    const unsigned char letter = index < text.size() ? text[index] : ' ';
    if (std::isalnum(letter) || letter == '_') {
      word += lower(static_cast<char>(letter));
    } else if (!word.empty()) {
      if (word == "segfault" || word == "sigsegv" || word == "segv") word = "segmentation";
      stem(word);
      visit(word);
      word.clear();
    }
  }
}

void add_to_index(const Signature& signature, WordIndex& index) {
  const std::size_t number = index.lengths.size();
  double& length = index.lengths.emplace_back();
  const auto add = [&](std::string_view text, double weight) {
    each_word(text, [&](const std::string& word) {
      length += weight;
      std::vector<WordIndex::Use>& uses = index.uses[word];
      if (uses.empty() || uses.back().signature != number) uses.push_back({number, 0});
      uses.back().count += weight;
    });
  };
  add(signature.title, 3);
  for (const auto* text : {&signature.id, &signature.cause, &signature.explain}) add(*text, 1);
  for (const std::string& alias : signature.aliases) add(alias, 1);
  if (!signature.hits.empty()) add(signature.hits[0].log, 0.5);
  for (const Signature::Fix& fix : signature.fixes) {
    add(fix.text, 0.3);
    for (const auto& [name, value] : fix.change.settings) add(name, 0.3);
  }
}

const WordIndex& index_of(const Catalogue& catalogue) {
  WordIndex& index = *catalogue.words;
  std::call_once(index.filled, [&] {
    for (const Signature& signature : catalogue.signatures) add_to_index(signature, index);
    each_word(kCommonWords, [&](const std::string& word) { index.uses.erase(word); });
  });
  return index;
}

}  // namespace

// The scores are Okapi BM25, with its usual constants.
std::vector<SearchHit> search(const Catalogue& catalogue, std::string_view text) {
  constexpr double kSaturation = 1.2;
  constexpr double kLengthWeight = 0.75;

  std::map<std::string, int> query;
  each_word(text, [&](const std::string& word) { ++query[word]; });
  if (query.empty()) return {};

  const WordIndex& index = index_of(catalogue);
  const auto size = static_cast<double>(index.lengths.size());
  const double mean_length = std::reduce(index.lengths.begin(), index.lengths.end()) / size;
  std::vector<SearchHit> hits(index.lengths.size());
  for (const auto& [word, repeats] : query) {
    const auto found = index.uses.find(word);
    if (found == index.uses.end()) continue;
    const auto holders = static_cast<double>(found->second.size());
    const double weight = std::log(1 + (size - holders + 0.5) / (holders + 0.5)) * (1 + std::log(repeats));
    for (const auto& [signature, count] : found->second) {
      const double damping =
          kSaturation * (1 - kLengthWeight + kLengthWeight * index.lengths[signature] / mean_length);
      SearchHit& hit = hits[signature];
      hit.signature = &catalogue.signatures[signature];
      hit.score += weight * count * (kSaturation + 1) / (count + damping);
      ++hit.shared_words;
    }
  }
  std::erase_if(hits, [](const SearchHit& hit) { return hit.shared_words == 0; });
  std::ranges::stable_sort(hits, std::greater(), &SearchHit::score);
  return hits;
}

}  // namespace inquest
