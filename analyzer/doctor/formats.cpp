#include "analyzer/doctor/formats.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/report/figures.h"
#include "analyzer/report/html.h"
#include "analyzer/report/markdown.h"
#include "analyzer/report/terminal.h"

namespace inquest::doctor {
namespace {

std::string aligned(const Table& table) {
  // A long list of nodes widens only its own row.
  constexpr std::size_t kWidest = 28;
  std::vector<std::size_t> widths(table.rows[0].size());
  for (const auto& row : table.rows) {
    for (std::size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], std::min(row[column].text.size(), kWidest));
  }
  std::string text;
  for (const auto& row : table.rows) {
    for (std::size_t column = 0; column < row.size(); ++column)
      text += fmt::format("  {:{}}", row[column].text, widths[column]);
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

const char* class_of(Outcome outcome) {
  return is_failure(outcome)           ? R"( class="bad")"
         : outcome == Outcome::passed  ? R"( class="good")"
         : outcome == Outcome::skipped ? ""
                                       : R"( class="doubtful")";
}

}  // namespace

std::string to_text(const Sheet& sheet) {
  std::string text = sheet.setup + '\n';
  for (const Table& table : sheet.tables) {
    text += fmt::format("\n{}\n{}{}", table.title, aligned(table), table.notes.empty() ? "" : "\n");
    for (const std::string& note : table.notes) text += wrapped(note, 0) + '\n';
  }
  for (const Account& account : sheet.problems)
    text += fmt::format("\n{}\n\n{}", account.title, account.text);
  return printable(fmt::format("{}\n{}\n", text, sheet.verdict.text));
}

std::string to_markdown(const Sheet& sheet) {
  std::string text =
      fmt::format("## {}\n{}", markdown_prose(sheet.verdict.text), markdown_block(sheet.setup));
  for (const Table& table : sheet.tables) {
    text += fmt::format("\n### {}\n\n", table.title);
    for (const auto& row : table.rows) {
      for (const Cell& cell : row)
        text += fmt::format("| {0}{1}{0} ", is_failure(cell.outcome) ? "**" : "", markdown_prose(cell.text));
      text += "|\n";
      if (&row != table.rows.data()) continue;
      for (std::size_t column = 0; column < row.size(); ++column) text += "|---";
      text += "|\n";
    }
    for (const std::string& note : table.notes) text += fmt::format("\n{}\n", markdown_prose(note));
  }
  for (const Account& account : sheet.problems)
    text += fmt::format("\n### {}\n{}", markdown_prose(account.title), markdown_block(account.text));
  return fmt::format("{}\n<sub>{}</sub>\n", text, sheet.note);
}

std::string to_html(const Sheet& sheet) {
  std::string sections;
  for (const Table& table : sheet.tables) {
    sections += fmt::format(R"(<section><h2>{}</h2><div class="wide"><table>)", table.title);
    for (const auto& row : table.rows) {
      sections += "\n<tr>";
      for (const Cell& cell : row)
        sections += fmt::format("<{0}{1}>{2}</{0}>", &row == table.rows.data() ? "th" : "td",
                                class_of(cell.outcome), html_escaped(cell.text));
      sections += "</tr>";
    }
    sections += "</table></div>\n";
    for (const std::string& note : table.notes)
      sections += fmt::format(R"(<p class="quiet">{}</p>)", html_escaped(note));
    sections += "</section>\n";
  }
  for (const Account& account : sheet.problems)
    sections += fmt::format("<section><h2>{}</h2><pre>{}</pre></section>\n", html_escaped(account.title),
                            html_escaped(account.text));
  return inquest::to_html(HtmlPage{
      .kind = "doctor",
      .title = sheet.verdict.text,
      .verdict =
          fmt::format("<p{}><code>{}</code></p>", class_of(sheet.verdict.outcome), html_escaped(sheet.setup)),
      .sections = sections,
      .note = sheet.note});
}

}  // namespace inquest::doctor
