#include "analyzer/report/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <span>
#include <sstream>

#include "analyzer/diagnose/facts/layers.h"
#include "analyzer/report/phrases.h"
#include "analyzer/report/terminal.h"

namespace inquest {
namespace {

class TextWriter {
 public:
  TextWriter(const Diagnosis& diagnosis, Detail detail)
      : diagnosis_(diagnosis), full_(detail == Detail::full) {}

  std::string write() {
    const std::vector<Finding>& findings = diagnosis_.findings;
    const bool sure = !findings.empty() && findings[0].confidence == Confidence::confirmed &&
                      findings[0].role == Role::cause;
    if (findings.empty()) {
      line("{}", headline(diagnosis_));
      nodes();
    } else {
      verdict(findings[0], sure);
    }
    if (findings.size() > 1 && (full_ || !sure)) others("Also seen", std::span(findings).subspan(1));
    if (!diagnosis_.harmless.empty()) others("Harmless", diagnosis_.harmless);
    if (!diagnosis_.groups.empty() && (full_ || !sure)) stacks();
    if (!diagnosis_.related.empty()) line("\nRelated by wording only (inquest signatures show ID)");
    for (const Signature* signature : diagnosis_.related) line("  {}: {}", signature->id, signature->title);
    if (!diagnosis_.ask_for.empty()) line("\nTo be sure");
    for (const Question& question : diagnosis_.ask_for) step(question.text, question.command);
    warnings();
    return printable(text_);
  }

 private:
  template <typename... Arguments>
  void line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    text_ += fmt::format(format, std::forward<Arguments>(arguments)...) + '\n';
  }

  [[nodiscard]] std::size_t at_most(std::size_t brief) const {
    return full_ ? std::numeric_limits<std::size_t>::max() : brief;
  }

  void step(const std::string& text, const std::string& command) {
    line("  {}", wrapped(text, 2));
    if (!command.empty()) line("    {}", command);
  }

  void verdict(const Finding& finding, bool sure) {
    line("{}   [{}]\n", headline(diagnosis_), to_string(finding.confidence));
    evidence(finding.evidence);
    missing_lines(finding);
    nodes();
    if (full_ || !sure) {
      line("\n{}", wrapped(finding.signature->explain, 0));
      if (!sure && !finding.signature->not_proven.empty()) {
        line("{}", wrapped("Not proven: " + finding.signature->not_proven, 0));
      }
    }
    if (!finding.fixes.empty()) line("\nFix");
    const std::size_t shown = std::min(finding.fixes.size(), at_most(sure ? 3 : 5));
    for (const Fix& fix : std::span(finding.fixes).first(shown)) {
      step(fmt::format("[{}] {}", action_of(fix), fix.text), fix.command);
    }
    if (shown < finding.fixes.size())
      line("  ({} more with inquest analyze --full)", finding.fixes.size() - shown);
  }

  // Each of a thousand nodes may have one.
  void warnings() {
    const std::span all(diagnosis_.job.warnings);
    const std::size_t shown = std::min(all.size(), at_most(10));
    if (shown > 0) line("\nWarnings");
    for (const std::string& warning : all.first(shown)) line("  {}", wrapped(warning, 2));
    if (shown < all.size()) line("  ({} more with inquest analyze --full)", all.size() - shown);
  }

  // A record has lines wherever the build has them.
  void missing_lines(const Finding& finding) {
    if (finding.processes.empty() ||
        (finding.signature->cause != "application" && finding.signature->cause != "mpi-misuse"))
      return;
    const Process& process = diagnosis_.job.processes[finding.processes[0]];
    const bool has_line = std::ranges::any_of(process.frames(), [](const Frame& frame) {
      return frame.line > 0 && layer_of(frame) == Layer::application;
    });
    const Frame* own = application_frame(process.frames());
    if (process.memory && own && !has_line && !diagnosis_.job.facts.find("job.doctor"))
      line("\nBuild {} with -g to see the line in its source.", file_name(own->module));
  }

  void nodes() {
    const std::vector<std::string> lines = node_lines(diagnosis_, at_most(5));
    if (!lines.empty()) line("\n{}", wrapped(lines[0], 0));
    for (std::size_t index = 1; index < lines.size(); ++index) line("  {}", wrapped(lines[index], 2));
  }

  void evidence(const std::vector<Evidence>& all) {
    std::size_t width = 0;
    for (const Evidence& item : all) width = std::max(width, label_of(item, diagnosis_.job).size());
    for (const Evidence& item : all) {
      std::string label = label_of(item, diagnosis_.job);
      std::istringstream lines(item.text);
      for (std::string text; std::getline(lines, text); label.clear()) {
        line("  {:{}}   {}", label, width, wrapped(text, width + 5));
      }
    }
  }

  void others(std::string_view heading, std::span<const Finding> findings) {
    line("\n{}", heading);
    for (const Finding& finding : findings.first(std::min(findings.size(), at_most(5)))) {
      const std::string where = finding.evidence.empty() ? "" : label_of(finding.evidence[0], diagnosis_.job);
      const std::string standing = finding.role == Role::harmless ? ""
                                   : finding.role == Role::cause
                                       ? fmt::format("   [{}]", to_string(finding.confidence))
                                       : fmt::format("   [{}]", to_string(finding.role));
      line("  {}{}{}", finding.title, where.empty() ? "" : " (" + where + ")", standing);
    }
  }

  void stacks() {
    const std::size_t shown = std::min(diagnosis_.groups.size(), at_most(6));
    for (const Group& group : std::span(diagnosis_.groups).first(shown)) {
      const Process& first = diagnosis_.first_of(group);
      line("\n{}", heading_of(group, diagnosis_));
      frames(first.frames());
      if (!full_) continue;
      for (const Thread& thread : first.other_threads) {
        line("  Thread {} ({})", thread.tid, thread.name);
        if (thread.stack) frames(*thread.stack);
      }
    }
    if (shown < diagnosis_.groups.size()) line("\n({} more groups)", diagnosis_.groups.size() - shown);
  }

  void frames(const Stack& stack) {
    // The application's own frames are what the reader came for, however deep the libraries go.
    const Frame* own = application_frame(stack);
    const std::size_t shown = std::min(stack.size(), at_most((own ? own - stack.data() : 0) + 12));
    for (std::size_t index = 0; index < shown; ++index) {
      const Frame& frame = stack[index];
      const bool has_line = !frame.file.empty() && frame.line > 0;
      line("  {:>3}  {}{}{}{}", index, frame.function.empty() ? place_of(frame) : frame.function,
           has_line && !frame.function.empty() ? " at " + place_of(frame) : "",
           frame.inlined ? ", inlined" : "",
           frame.module.empty() || frame.function.empty() ? ""
                                                          : fmt::format(" ({})", file_name(frame.module)));
    }
    if (shown < stack.size()) line("       … {} more", stack.size() - shown);
  }

  const Diagnosis& diagnosis_;
  bool full_;
  std::string text_;
};

}  // namespace

std::string to_text(const Diagnosis& diagnosis, Detail detail) {
  return TextWriter(diagnosis, detail).write();
}

}  // namespace inquest
