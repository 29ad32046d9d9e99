#include "analyzer/diagnose/related.h"

#include <algorithm>

#include "analyzer/diagnose/catalogue/search.h"

namespace inquest {
namespace {

constexpr std::size_t kMostRelated = 3;
constexpr std::size_t kMostMessageBytes = 8192;
// Below these, words are shared by chance.
constexpr int kFewestWords = 4;
constexpr double kLeastShareOfBest = 0.7;

std::string words_of(const Diagnosis& diagnosis) {
  std::string text;
  const auto add = [&](const std::vector<Message>& messages) {
    for (const Message& message : messages) {
      if (text.size() < kMostMessageBytes) text += message.text + '\n';
    }
  };
  if (!diagnosis.groups.empty()) add(diagnosis.first_of(diagnosis.groups[0]).messages);
  add(diagnosis.job.messages);
  return text + diagnosis.job.prose;
}

}  // namespace

std::vector<const Signature*> related_to(const Diagnosis& diagnosis, const Catalogue& catalogue) {
  const auto is_sure = [](const Finding& finding) { return finding.confidence != Confidence::possible; };
  if (std::ranges::any_of(diagnosis.findings, is_sure)) return {};
  const std::vector<SearchHit> hits = search(catalogue, words_of(diagnosis));
  std::vector<const Signature*> related;
  for (const SearchHit& hit : hits) {
    if (related.size() == kMostRelated || hit.score < kLeastShareOfBest * hits[0].score) break;
    const bool found = std::ranges::count(diagnosis.findings, hit.signature, &Finding::signature) > 0;
    if (!found && hit.signature->role == Role::cause && hit.shared_words >= kFewestWords)
      related.push_back(hit.signature);
  }
  return related;
}

}  // namespace inquest
