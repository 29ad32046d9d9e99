#pragma once

#include <string_view>
#include <vector>

#include "analyzer/diagnose/catalogue/catalogue.h"

namespace inquest {

struct SearchHit {
  const Signature* signature = nullptr;
  double score = 0;
  int shared_words = 0;
};

// The signatures that share words with `text`, best first. It may be a few words, a message or a whole
// ticket.
std::vector<SearchHit> search(const Catalogue& catalogue, std::string_view text);

}  // namespace inquest
