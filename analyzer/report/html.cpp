#include "analyzer/report/html.h"

#include <fmt/format.h>

#include <span>

#include "analyzer/report/figures.h"
#include "analyzer/report/particulars.h"
#include "analyzer/report/phrases.h"
#include "page_style.h"

namespace inquest {
namespace {

constexpr std::size_t kLongestListing = 100'000;
constexpr std::size_t kMostOddities = 50;

// The policy holds even if some text were to escape its escaping.
constexpr const char* kPage = R"(<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>
{style}</style></head>
<body><main>
<header><p class="masthead"><b>Inquest</b> {kind} <code>{code}</code></p><h1>{title}</h1>
{verdict}</header>
{sections}<footer>Inquest {version}. {note}</footer>
</main></body></html>
)";

std::string element(std::string_view tag, std::string_view text) {
  return text.empty() ? "" : fmt::format("<{0}>{1}</{0}>", tag, html_escaped(text));
}

std::string tag(std::string_view text, std::string_view type = "") {
  return fmt::format(R"(<span class="tag {}">{}</span> )", type, text);
}

template <typename Items, typename Convert>
std::string each(std::string_view container, const Items& items, Convert convert) {
  std::string html;
  for (const auto& item : items) html += convert(item) + '\n';
  return html.empty() ? "" : fmt::format("<{0}>{1}</{0}>", container, html);
}

std::string row(const std::string& label, const std::string& text) {
  return fmt::format("<dt>{}</dt><dd>{}</dd>", html_escaped(label), html_escaped(text));
}

std::string explanation(const Finding& finding, const Case& job) {
  const std::string_view confidence = to_string(finding.confidence);
  const bool doubtful = finding.confidence != Confidence::confirmed && !finding.signature->not_proven.empty();
  return fmt::format(
      R"(<p>{}{}</p><div class="evidence">{}</div>{}<p class="quiet">Signature {}</p>)",
      tag(confidence, confidence), html_escaped(finding.signature->explain),
      each("dl", finding.evidence, [&](const Evidence& item) { return row(label_of(item, job), item.text); }),
      element("p", doubtful ? "Not proven: " + finding.signature->not_proven : ""),
      element("code", finding.signature->id));
}

std::string step(const std::string& lead, const std::string& text, const std::string& command) {
  return "<li>" + lead + html_escaped(text) + element("pre", command) + "</li>";
}

std::string fixes(const Finding& finding) {
  return each("ul", finding.fixes,
              [](const Fix& fix) { return step(tag(action_of(fix)), fix.text, fix.command); });
}

std::string fold(const std::string& summary, const std::string& body) {
  return R"(<details class="fold"><summary>)" + summary + "</summary>" + body + "</details>";
}

std::string sections(const Report& report) {
  const Diagnosis& diagnosis = report.diagnosis;
  std::string html;
  const auto section = [&](std::string_view title, const std::string& body, std::string_view hint = "") {
    if (!body.empty())
      html += fmt::format("<section><h2>{}{}</h2>\n{}</section>\n", title, element("small", hint), body);
  };
  const auto lesser = [&](const Finding& finding) {
    return fold(tag(to_string(finding.role)) + html_escaped(finding.title),
                explanation(finding, diagnosis.job) + fixes(finding));
  };
  const std::span findings(diagnosis.findings);
  if (!findings.empty()) section("Fix", fixes(findings[0]));
  section("To be sure", each("ul", diagnosis.ask_for,
                             [](const Question& item) { return step("", item.text, item.command); }));
  section("Nodes", each("ul", node_lines(diagnosis, kMostOddities),
                        [](const std::string& text) { return element("li", text); }));
  section("Buffer", buffer_picture(diagnosis));
  section("Ranks by node", rank_map(diagnosis));
  section("Stacks", stack_tree(diagnosis), "callers first, merged across ranks");
  section("Setup",
          each("dl", setup_of(report), [](const Particular& item) { return row(item.label, item.text); }));
  section("Also seen", each("div", findings.subspan(findings.empty() ? 0 : 1), lesser) +
                           each("div", diagnosis.harmless, lesser));
  section("Warnings",
          each("ul", diagnosis.job.warnings, [](const std::string& text) { return element("li", text); }));
  section("Details", each("div", listings_of(report), [](const Particular& item) {
            return fold(html_escaped(item.label), element("pre", clipped(item.text, kLongestListing)));
          }));
  return html;
}

}  // namespace

std::string to_html(const HtmlPage& page) {
  return fmt::format(kPage, fmt::arg("title", html_escaped(page.title)), fmt::arg("style", kPageStyle),
                     fmt::arg("kind", page.kind), fmt::arg("code", html_escaped(page.code)),
                     fmt::arg("verdict", page.verdict), fmt::arg("sections", page.sections),
                     fmt::arg("version", INQUEST_VERSION), fmt::arg("note", page.note));
}

std::string to_html(const Report& report) {
  const Diagnosis& diagnosis = report.diagnosis;
  return to_html(
      HtmlPage{.kind = "crash report",
               .code = diagnosis.fingerprint,
               .title = headline(diagnosis),
               .verdict = diagnosis.findings.empty() ? "" : explanation(diagnosis.findings[0], diagnosis.job),
               .sections = sections(report),
               .note = report.redaction_note()});
}

}  // namespace inquest
