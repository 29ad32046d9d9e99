#include "analyzer/report/reply.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <sstream>

#include "analyzer/report/phrases.h"
#include "analyzer/report/terminal.h"

namespace inquest {
namespace {

constexpr std::size_t kMostItems = 4;

template <typename Item>
std::span<const Item> first_few(const std::vector<Item>& items) {
  return std::span(items).first(std::min(items.size(), kMostItems));
}

template <typename Step>
std::string steps(std::string_view introduction, const std::vector<Step>& all) {
  std::string text = all.empty() ? "" : fmt::format("{}\n\n", introduction);
  for (int number = 0; const Step& step : first_few(all)) {
    text += (all.size() > 1 ? fmt::format("{}. ", ++number) : "") + step.text + "\n\n";
    if (!step.command.empty()) text += "    " + step.command + "\n\n";
  }
  return text;
}

std::string_view opening(const Finding& finding) {
  if (finding.role != Role::cause) return "We can see how your job ended, but not yet why.";
  return finding.confidence == Confidence::confirmed ? "We have found why your job failed."
         : finding.confidence == Confidence::likely
             ? "We have found the likely reason why your job failed."
             : "We are not sure why your job failed, but this is worth checking.";
}

std::string verdict(const Finding& finding, const Diagnosis& diagnosis) {
  std::string text =
      fmt::format("{} {}. {}\n\n", opening(finding), headline(diagnosis), finding.signature->explain);
  if (!finding.evidence.empty()) text += "This is what we went by:\n\n";
  for (const Evidence& evidence : first_few(finding.evidence)) {
    std::string label = evidence.label.empty() ? "" : evidence.label + ": ";
    std::istringstream lines(clipped(evidence.text, 600));
    for (std::string line; std::getline(lines, line); label = "  ")
      text += fmt::format("    {}{}\n", label, line);
  }
  if (!finding.evidence.empty()) text += '\n';
  if (finding.confidence != Confidence::confirmed && !finding.signature->not_proven.empty())
    text += "This is not proven. " + finding.signature->not_proven + "\n\n";

  // What the site must do is not for the owner.
  std::vector<Fix> fixes = finding.fixes;
  std::erase_if(fixes, [](const Fix& fix) { return fix.tried || fix.who == Actor::site; });
  text += steps(fixes.size() > 1 ? "Here is what you can try:" : "Please try this:", fixes);
  if (std::ranges::count(finding.fixes, Actor::site, &Fix::who) > 0)
    text += "There is also something for us to check on the system's side.\n\n";
  return text;
}

}  // namespace

std::string to_reply(const Diagnosis& diagnosis) {
  const bool found = !diagnosis.findings.empty();
  std::string text = "Hello,\n\n";
  text += found ? verdict(diagnosis.findings[0], diagnosis)
                : "What you sent fits no failure that we know, so we cannot yet say why your job failed.\n\n";
  for (const Finding& finding : first_few(diagnosis.harmless))
    text += fmt::format("One message does no harm, and you can ignore it: {}.\n\n", finding.title);
  text +=
      steps(found ? "To be sure, we would need a little more from you:" : "This would help us to find out:",
            diagnosis.ask_for);
  return printable(text + "Kind regards,\n");
}

}  // namespace inquest
