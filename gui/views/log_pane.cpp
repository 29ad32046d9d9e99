#include "gui/views/log_pane.h"

#include <QCheckBox>
#include <QShortcut>

namespace inquest::gui {

LogPane::LogPane(Desk& desk)
    : Pane(desk),
      finding_(desk.workers(), [this](const QString& reason) { summary_->set(reason, Tone::quiet); }) {
  logs_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
  logs_->setMaximumWidth(200);
  connect(logs_, &QComboBox::activated, this, [this] { load(0); });
  auto* wrap = named(new QCheckBox("Wrap"), "Wrap lines");
  connect(wrap, &QCheckBox::toggled, view_, &LineView::set_wrapped);
  wrap->setChecked(true);
  search_->setMaximumWidth(220);
  search_->setToolTip("Enter or F3 finds the next line, and Shift+F3 the one before");
  connect(search_, &QLineEdit::returnPressed, this, [this] { find(false); });
  connect(search_, &QLineEdit::textChanged, view_, &LineView::set_sought);
  QWidget* content =
      column_of({bar_of({logs_, summary_, nullptr, button("‹ Previous Mark", [this] { step_mark(true); }),
                         button("Next Mark ›", [this] { step_mark(false); }), wrap, search_}),
                 view_});
  new QShortcut(Qt::Key_F3, content, [this] { find(false); });
  new QShortcut(Qt::SHIFT | Qt::Key_F3, content, [this] { find(true); });
  set_content(content);
}

bool LogPane::start_search() {
  search_->setFocus();
  search_->selectAll();
  return search_->isVisible();
}

void LogPane::refresh() {
  logs_->clear();
  if (case_->logs.empty())
    return say("This case has no log",
               "It is a record alone. A job's output is kept when it runs under inquest run.");
  const auto has_evidence = [](const OpenCase::Log& each) {
    return std::ranges::any_of(each.marks, [](const auto& mark) { return mark.second.tone == Tone::red; });
  };
  for (const OpenCase::Log& each : case_->logs) logs_->addItem(each.name);
  const auto telling = std::ranges::find_if(case_->logs, has_evidence);
  logs_->setCurrentIndex(telling == case_->logs.end() ? 0 : static_cast<int>(telling - case_->logs.begin()));
  load(0);
}

// With no line, it starts at the first evidence.
void LogPane::load(std::int64_t line) {
  finding_.drop();
  task_.start(
      "Reading " + log().name,
      [open = case_, source = log().source](const Errand&) { return LineFile::of_log(*open, source); },
      [this, line](const Shared<LineFile>& file) {
        file_ = file;
        const Marks& marks = log().marks;
        view_->set(file, marks);
        show_size();
        const auto first =
            std::ranges::min_element(marks, {}, [](const auto& mark) { return mark.second.tone; });
        if (line > 0 || first != marks.end()) view_->go_to(line > 0 ? line : first->first);
        ready();
      });
}

void LogPane::show_size() {
  summary_->set(counted(file_->size(), "line") + QString(", %L1 marked").arg(log().marks.size()),
                Tone::quiet);
}

void LogPane::go_to(const Target& target) {
  const auto wanted = std::ranges::find(case_->logs, target.origin.source, &OpenCase::Log::source);
  if (wanted == case_->logs.end()) return;
  const auto line = static_cast<std::int64_t>(target.origin.line);
  view_->setFocus();
  if (&*wanted == &log()) return view_->go_to(line);
  logs_->setCurrentIndex(static_cast<int>(wanted - case_->logs.begin()));
  load(line);
}

void LogPane::find(bool backwards) {
  if (search_->text().isEmpty()) return;
  finding_.start(
      "Searching the log",
      [file = file_, text = search_->text(), from = view_->current(), backwards](Errand& errand) {
        return file->find(text, from, backwards, errand);
      },
      [this](const Shared<std::optional<std::int64_t>>& found) {
        const std::optional<std::int64_t> line = *found;
        if (!line) return summary_->set("No line has that text", Tone::red);
        view_->go_to(*line);
        show_size();
      });
}

void LogPane::step_mark(bool backwards) {
  const Marks& marks = log().marks;
  if (marks.empty()) return;
  auto mark = backwards ? marks.lower_bound(view_->current()) : marks.upper_bound(view_->current());
  if (backwards) mark = std::prev(mark == marks.begin() ? marks.end() : mark);
  view_->go_to((mark == marks.end() ? marks.begin() : mark)->first);
}

}  // namespace inquest::gui
