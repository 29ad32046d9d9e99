#include "analyzer/report/figures.h"

#include <fmt/format.h>

#include <array>
#include <map>

#include "analyzer/diagnose/facts/layers.h"
#include "analyzer/report/phrases.h"
#include "analyzer/report/shapes.h"
#include "analyzer/report/terminal.h"

namespace inquest {
namespace {

std::string branch_html(const Branch& branch, const Diagnosis& diagnosis) {
  const bool leaf = branch.branches.empty();
  const std::string_view state = to_string(diagnosis.first_of(diagnosis.groups[branch.groups[0]]).state);
  std::string html =
      fmt::format(R"(<details class="branch {}"{}><summary>{}</summary>)", leaf ? state : "",
                  !leaf || branch.groups[0] < 4 ? " open" : "",
                  html_escaped(leaf ? heading_of(diagnosis.groups[branch.groups[0]], diagnosis)
                                    : capitalised(who(diagnosis, branch.processes(diagnosis)))));
  for (const Frame* frame : branch.frames) {
    html += fmt::format(
        R"(<div class="frame {}"><b>{}</b> <span>{}</span></div>)", to_string(layer_of(*frame)),
        html_escaped(frame->function.empty() ? "??" : frame->function), html_escaped(location_of(*frame)));
  }
  for (const Branch& inner : branch.branches) html += branch_html(inner, diagnosis);
  if (leaf && diagnosis.first_of(diagnosis.groups[branch.groups[0]]).frames().empty())
    html += R"(<div class="frame"><span>No stack is known</span></div>)";
  return html + "</details>\n";
}

std::pair<const Process*, const Buffer*> first_blamed(const Diagnosis& diagnosis) {
  for (const Group& group : diagnosis.groups) {
    for (const std::size_t index : group.processes) {
      const Process& process = diagnosis.job.processes[index];
      if (const Buffer* buffer = blamed_buffer(process)) return {&process, buffer};
    }
  }
  return {};
}

}  // namespace

std::string html_escaped(std::string_view text) {
  std::string escaped;
  for (const char letter : printable(text)) {
    const bool special = std::string_view("&<>\"'").find(letter) != std::string_view::npos;
    escaped += special ? fmt::format("&#{};", int{letter}) : std::string(1, letter);
  }
  return escaped;
}

std::string stack_tree(const Diagnosis& diagnosis) {
  std::string html;
  for (const Branch& branch : merged_stacks(diagnosis)) html += branch_html(branch, diagnosis);
  if (diagnosis.groups.size() > kMostMergedGroups)
    html +=
        fmt::format("<p>{} more groups are in the JSON.</p>", diagnosis.groups.size() - kMostMergedGroups);
  return html;
}

std::string rank_map(const Diagnosis& diagnosis) {
  const std::vector<Process>& processes = diagnosis.job.processes;
  if (processes.size() < 2) return "";
  const bool dense = processes.size() > 256;
  std::map<State, int> counts;
  for (const Process& process : processes) ++counts[process.state];
  std::string html = R"(<p class="legend">)";
  for (const auto& [state, count] : counts)
    html += fmt::format(R"(<span><i class="{0}"></i>{1} {0}</span>)", to_string(state), count);
  html += fmt::format(R"(</p><div class="map{}">)", dense ? " dense" : "");
  for (const auto& [host, members] : processes_by_node(diagnosis.job)) {
    html += fmt::format("<div><span>{}</span>", html_escaped(host.empty() ? "unknown node" : host));
    for (const std::size_t index : members) {
      const Process& process = processes[index];
      html +=
          fmt::format(R"(<i class="{}" title="{}: {}">{}</i>)", to_string(process.state),
                      html_escaped(who(diagnosis, {index}) + (dense && process.id.rank ? " on " + host : "")),
                      html_escaped(how_it_ended(process)),
                      dense             ? ""
                      : process.id.rank ? std::to_string(*process.id.rank)
                                        : "?");
    }
    html += "</div>\n";
  }
  return html + "</div>";
}

std::string buffer_picture(const Diagnosis& diagnosis) {
  const auto [process, buffer] = first_blamed(diagnosis);
  const auto layout = buffer ? layout_of(*buffer, *process) : std::nullopt;
  if (!layout) return "";
  const Span whole = layout->whole;
  const auto percent = [&](std::uint64_t bytes) {
    return 100 * static_cast<double>(bytes) / static_cast<double>(whole.size());
  };
  constexpr std::array kClasses = {"home", "freed", "message", "beyond"};
  std::string html = R"(<div class="picture">)";
  for (const auto& [label, bars, caption] : layout->tracks) {
    html += fmt::format(R"(<b>{}</b><div><div class="track">)", label);
    for (const auto& [kind, span] : bars) {
      html += fmt::format(R"(<i class="{}" style="left:{:.2f}%;width:{:.2f}%"></i>)",
                          kClasses.at(static_cast<std::size_t>(kind)), percent(span.begin - whole.begin),
                          percent(span.size()));
    }
    html += fmt::format("</div>{}</div>", html_escaped(caption));
  }
  return html + fmt::format(R"(<b></b><div class="axis"><span>{:#x}</span><span>{:#x}</span></div></div>)",
                            whole.begin, whole.end);
}

}  // namespace inquest
