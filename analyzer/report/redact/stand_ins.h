#pragma once

#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

namespace inquest {

// What a piece of private text is.
enum class Private {
  secret,
  user,
  person,
  host,
  folder,
  account,
  mail,
  phone,
  ipv4,
  ipv6,
  hardware,
  uuid,
  signature
};

// "host name".
std::string_view to_string(Private kind);

struct Replacement {
  Private kind;
  std::string original;
  std::string stand_in;
};

// Gives each private value one stand-in, and finds the value again where nothing marks it as private.
// Stand-ins are numbered in order of appearance: a hash could be tested against guesses.
class StandIns {
 public:
  // Names that identify nobody, such as root and localhost, and stand-ins themselves stay as they are.
  std::string of(Private kind, std::string_view value);

  // A real host may be called host1. What the text has already is not given out.
  void reserve(std::string_view text);

  // Exempts the words of a function's name from `in_words`, because fingerprints are made of them.
  void spare(std::string_view function);

  // A folder may be named for a project, and a domain for a site. `in_words` looks for such a name too,
  // unless it is a word of one of the `common` texts.
  void suspect(Private kind, std::string_view name);
  void common(std::string_view text);

  // Replaces the secrets, and the names, that `of` has been given.
  std::string in_secrets(std::string_view text);
  std::string in_words(std::string_view text);

  // Starts the numbers again, now clear of those that the text itself uses. Nothing learnt is lost.
  void renumber();

  [[nodiscard]] const std::vector<Replacement>& replacements() const { return replacements_; }

 private:
  void learn(Private kind, const std::string& key);
  [[nodiscard]] const Private* kind_of(std::string_view word) const;

  std::map<std::pair<Private, std::string>, std::string> given_;
  std::map<Private, int> counts_;
  std::vector<Replacement> replacements_;
  std::unordered_set<std::string> taken_;
  std::unordered_map<std::string, Private> words_;  // a host also by its shape: nid##### for nid00012
  std::unordered_set<std::string> spared_;
  std::unordered_set<std::string> common_;
  std::unordered_multimap<std::string, std::string> secrets_;  // by their first bytes
};

}  // namespace inquest
