#include "analyzer/diagnose/catalogue/search.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>
#include <unordered_map>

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
      word += static_cast<char>(std::tolower(letter));
    } else if (!word.empty()) {
      if (word == "segfault" || word == "sigsegv" || word == "segv") word = "segmentation";
      stem(word);
      visit(word);
      word.clear();
    }
  }
}

// How often each word of the query stands in one signature.
struct Entry {
  std::map<std::size_t, double> counts;
  double length = 0;
};

Entry entry_for(const Signature& signature, const std::unordered_map<std::string, std::size_t>& query) {
  Entry entry;
  const auto add = [&](std::string_view text, double weight) {
    each_word(text, [&](const std::string& word) {
      entry.length += weight;
      if (const auto found = query.find(word); found != query.end()) entry.counts[found->second] += weight;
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
  return entry;
}

}  // namespace

// The scores are Okapi BM25, with its usual constants.
std::vector<SearchHit> search(const Catalogue& catalogue, std::string_view text) {
  constexpr double kSaturation = 1.2;
  constexpr double kLengthWeight = 0.75;

  std::unordered_map<std::string, std::size_t> query;
  std::vector<int> repeats;
  each_word(text, [&](const std::string& word) {
    const auto [known, is_new] = query.try_emplace(word, repeats.size());
    if (is_new) repeats.push_back(0);
    ++repeats[known->second];
  });
  each_word(kCommonWords, [&](const std::string& word) { query.erase(word); });
  if (query.empty()) return {};

  const auto size = static_cast<double>(catalogue.signatures.size());
  std::vector<Entry> entries;
  std::vector<int> holders(repeats.size());
  double mean_length = 0;
  for (const Signature& signature : catalogue.signatures) {
    const Entry& entry = entries.emplace_back(entry_for(signature, query));
    for (const auto& [word, count] : entry.counts) ++holders[word];
    mean_length += entry.length / size;
  }

  std::vector<SearchHit> hits;
  for (std::size_t index = 0; index < entries.size(); ++index) {
    const Entry& entry = entries[index];
    if (entry.counts.empty()) continue;
    SearchHit hit{&catalogue.signatures[index], 0, static_cast<int>(entry.counts.size())};
    const double damping = kSaturation * (1 - kLengthWeight + kLengthWeight * entry.length / mean_length);
    for (const auto& [word, count] : entry.counts) {
      const double rarity = std::log(1 + (size - holders[word] + 0.5) / (holders[word] + 0.5));
      hit.score += rarity * (1 + std::log(repeats[word])) * count * (kSaturation + 1) / (count + damping);
    }
    hits.push_back(hit);
  }
  std::ranges::stable_sort(hits, std::greater(), &SearchHit::score);
  return hits;
}

}  // namespace inquest
