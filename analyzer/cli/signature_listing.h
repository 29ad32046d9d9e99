#pragma once

#include <string>
#include <vector>

#include "analyzer/diagnose/catalogue/catalogue.h"

namespace inquest {

using SignatureList = std::vector<const Signature*>;

// The catalogue as `inquest signatures` prints it. No result holds a control character but the line feed.
std::string signatures_as_table(const SignatureList& signatures);
std::string signatures_as_json(const SignatureList& signatures);
std::string signature_as_text(const Signature& signature, const Catalogue& catalogue);
std::string signature_as_json(const Signature& signature, const Catalogue& catalogue);
std::string facts_as_table();
std::string facts_as_json();

}  // namespace inquest
