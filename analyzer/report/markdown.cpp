#include "analyzer/report/markdown.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <span>

#include "analyzer/report/particulars.h"
#include "analyzer/report/phrases.h"
#include "analyzer/report/terminal.h"

namespace inquest {
namespace {

constexpr std::size_t kLongestProse = 2000;
constexpr std::size_t kLongestBlock = 12000;
constexpr std::size_t kMostItems = 12;

// More backticks than the text has in a row.
std::string fence_for(const std::string& text, std::size_t least) {
  std::string fence(least, '`');
  while (text.find(fence) != std::string::npos) fence += '`';
  return fence;
}

// Unlike escaped prose, this can be copied as it is.
std::string code_in_table(const std::string& text) {
  if (text.find('|') != std::string::npos) return markdown_prose(text);
  std::string shown = printable(clipped(text, kLongestProse));
  std::ranges::replace(shown, '\n', ' ');
  return fmt::format("{0} {1} {0}", fence_for(shown, 1), shown);
}

// A summary is HTML, in which backslashes do not escape.
std::string folded(const std::string& title, const std::string& body) {
  static const RE2 unsafe(R"([^\w .,:()-])");
  std::string summary = printable(clipped(title, 200));
  RE2::GlobalReplace(&summary, unsafe, " ");
  return fmt::format("\n<details><summary>{}</summary>\n{}\n</details>\n", summary, body);
}

class MarkdownWriter {
 public:
  explicit MarkdownWriter(const Report& report) : report_(report), diagnosis_(report.diagnosis) {}

  std::string write() {
    add(fmt::format("## {}\n", markdown_prose(headline(diagnosis_))));
    if (!diagnosis_.findings.empty()) verdict(diagnosis_.findings[0]);
    const std::vector<std::string> nodes = node_lines(diagnosis_, kMostItems - 2);
    list("Nodes", std::span(nodes), [&](const std::string& text) { step(markdown_prose(text), ""); });
    setup();
    stacks();
    remarks();
    add("\n### Details\n");
    for (const auto& [title, text] : listings_of(report_)) add(folded(title, markdown_block(text)));
    if (left_out_ > 0)
      text_ += fmt::format("\n{} parts did not fit. `inquest report` has them all.\n", left_out_);
    return text_ + fmt::format("\n<sub>Inquest {}, fingerprint `{}`. {}</sub>\n", INQUEST_VERSION,
                               diagnosis_.fingerprint, report_.redaction_note());
  }

 private:
  // A part goes in whole or not at all, so that no fence is left open.
  void add(const std::string& part) {
    constexpr std::size_t kFooter = 1000;
    if (text_.size() + part.size() + kFooter > kLongestMarkdown) {
      ++left_out_;
    } else {
      text_ += part;
    }
  }

  void step(const std::string& text, const std::string& command) {
    add("- " + text + (command.empty() ? "\n" : markdown_block(command, 2)));
  }

  void verdict(const Finding& finding) {
    add(fmt::format("\n**{}** ({}). {}\n", capitalised(std::string(to_string(finding.confidence))),
                    markdown_prose(finding.signature->id), markdown_prose(finding.signature->explain)));
    std::string evidence;
    for (const Evidence& item : finding.evidence) {
      const std::string label = label_of(item, diagnosis_.job);
      std::string text = item.text;
      RE2::GlobalReplace(&text, "\n", "\n    ");
      evidence += fmt::format("{}{}{}\n", label, label.empty() ? "" : ": ", text);
    }
    if (!evidence.empty()) add(markdown_block(evidence));
    if (finding.confidence != Confidence::confirmed && !finding.signature->not_proven.empty())
      add(fmt::format("\nNot proven: {}\n", markdown_prose(finding.signature->not_proven)));
    if (!finding.fixes.empty()) add("\n### Fix\n\n");
    for (const Fix& fix : finding.fixes) {
      const std::string action(action_of(fix));
      step(fmt::format("**{}.** {}", capitalised(action), markdown_prose(fix.text)), fix.command);
    }
  }

  void setup() {
    add("\n### Setup\n\n| | |\n|---|---|\n");
    for (const auto& [label, text] : setup_of(report_)) {
      const bool is_literal =
          text.find_first_of("/=") != std::string::npos || text.find(" -") != std::string::npos;
      add(fmt::format("| {} | {} |\n", label, is_literal ? code_in_table(text) : markdown_prose(text)));
    }
  }

  void stacks() {
    const std::vector<Group>& groups = diagnosis_.groups;
    if (!groups.empty()) add("\n### Stacks\n");
    std::string others;
    for (const Group& group : groups) {
      const std::string heading = heading_of(group, diagnosis_);
      const std::string stack = stack_text(diagnosis_.first_of(group).frames());
      if (&group == groups.data()) {
        add(markdown_block(heading + '\n' + (stack.empty() ? "No stack is known" : stack)));
      } else if (others.size() < kLongestBlock) {
        others += fmt::format("{}\n{}\n", heading, clipped(stack, kLongestBlock / 4));
      }
    }
    if (!others.empty())
      add(folded(fmt::format("Other processes, by stack ({})", groups.size() - 1), markdown_block(others)));
  }

  template <typename Item, typename Write>
  void list(std::string_view heading, std::span<const Item> items, Write write) {
    if (!items.empty()) add(fmt::format("\n### {}\n\n", heading));
    for (const Item& item : items.first(std::min(items.size(), kMostItems))) write(item);
    if (items.size() > kMostItems) step(fmt::format("and {} more", items.size() - kMostItems), "");
  }

  void remarks() {
    const std::span findings(diagnosis_.findings);
    list("Also seen", findings.subspan(findings.empty() ? 0 : 1), [&](const Finding& finding) {
      step(fmt::format("{} ({}, {})", markdown_prose(finding.title), to_string(finding.role),
                       to_string(finding.confidence)),
           "");
    });
    list("Harmless", std::span(diagnosis_.harmless),
         [&](const Finding& finding) { step(markdown_prose(finding.title), ""); });
    list("To be sure", std::span(diagnosis_.ask_for),
         [&](const Question& question) { step(markdown_prose(question.text), question.command); });
    list("Warnings", std::span(diagnosis_.job.warnings),
         [&](const std::string& text) { step(markdown_prose(text), ""); });
  }

  const Report& report_;
  const Diagnosis& diagnosis_;
  std::string text_;
  int left_out_ = 0;
};

}  // namespace

std::string markdown_prose(const std::string& text) {
  static const RE2 markup(R"([\\`*\[\]<>|&~$#]|\b_|_\b|^[-+=])");
  // GitHub makes links and mentions even of escaped text, but not across an invisible space.
  static const RE2 link(R"(@|:/|(?i:www\b|gh-)|\\#)");
  std::string escaped = printable(clipped(text, kLongestProse));
  std::ranges::replace(escaped, '\n', ' ');
  RE2::GlobalReplace(&escaped, markup, R"(\\\0)");
  RE2::GlobalReplace(&escaped, link, R"(\0&#8203;)");
  return escaped;
}

std::string markdown_block(const std::string& text, std::size_t indent) {
  std::string shown = printable(clipped(text, kLongestBlock));
  if (shown.ends_with('\n')) shown.pop_back();
  shown = fmt::format("\n{0}text\n{1}\n{0}", fence_for(shown, 3), shown);
  RE2::GlobalReplace(&shown, "\n", '\n' + std::string(indent, ' '));
  return shown + '\n';
}

std::string to_markdown(const Report& report) {
  return MarkdownWriter(report).write();
}

}  // namespace inquest
