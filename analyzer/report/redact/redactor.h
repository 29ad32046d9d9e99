#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "analyzer/report/redact/stand_ins.h"

namespace inquest {

// Who may read a report. The site's own staff see names; nobody sees secrets.
enum class Audience { everyone, site };

// Rewrites text for an audience. A name is often recognisable in only one of the places where it stands, so
// everything is passed through twice, with `finish_learning` in between.
class Redactor {
 public:
  explicit Redactor(Audience audience) : hides_names_(audience == Audience::everyone) {}

  std::string text(const std::string& text);
  std::string host(const std::string& name);
  std::string file(const std::string& path);
  std::string variable(const std::string& name, const std::string& value);  // returns the value
  std::vector<std::string> command(const std::vector<std::string>& words);

  void spare(std::string_view function) { stand_ins_.spare(function); }
  void common(std::string_view text) { stand_ins_.common(text); }
  void finish_learning();

  [[nodiscard]] const std::vector<Replacement>& replacements() const { return stand_ins_.replacements(); }

 private:
  std::string without_secrets(std::string text);
  std::string without_names(std::string text);
  std::string without_display_names(const std::string& text);
  std::string without_addresses(std::string text);
  std::string without_signatures(const std::string& text);
  std::string without_paths(const std::string& text);

  bool hides_names_;
  StandIns stand_ins_;
  // Ranks repeat each other's text.
  std::unordered_map<std::string, std::string> texts_;
  std::unordered_map<std::string, std::string> files_;
};

}  // namespace inquest
