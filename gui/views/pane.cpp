#include "gui/views/pane.h"

namespace inquest::gui {

Pane::Pane(Desk& desk)
    : desk_(desk), task_(desk.workers(), [this](const QString& reason) {
        notice_->say("This cannot be shown", reason, {button("Try Again", [this] { restart(); })});
        setCurrentWidget(notice_);
      }) {
  addWidget(notice_);
}

void Pane::set_case(Shared<OpenCase> open) {
  case_ = std::move(open);
  target_.reset();
  restart();
}

void Pane::restart() {
  task_.drop();
  stale_ = !isVisible();
  if (stale_) return;
  // A pane that presents at once, or has no need of a case, never shows the notice.
  if (case_) refresh();
  if (task_.running()) say({}, "Loading…");
}

void Pane::showEvent(QShowEvent* /*event*/) {
  if (stale_) restart();
}

void Pane::reveal(const Target& target) {
  target_ = target;
  if (!stale_ && currentWidget() != notice_) ready();
}

void Pane::ready() {
  setCurrentIndex(1);
  if (const auto target = std::exchange(target_, std::nullopt)) go_to(*target);
}

void Pane::say(const QString& title, const QString& text) {
  notice_->say(title, text);
  setCurrentWidget(notice_);
}

void ProcessChoice::set_case(Shared<OpenCase> open) {
  case_ = open && !open->group_of.empty() ? std::move(open) : nullptr;
  process_ = case_ ? case_->first_process : 0;
  if (case_) Q_EMIT changed();
}

void ProcessChoice::choose(std::size_t process) {
  if (std::exchange(process_, process) != process) Q_EMIT changed();
}

// From group to group, because the processes of one are alike.
void ProcessChoice::step(int by) {
  const std::vector<Group>& groups = case_->diagnosis.groups;
  choose(groups[(case_->group_of[process_] + groups.size() + by) % groups.size()].processes[0]);
}

bool ProcessChoice::choose_rank(int rank) {
  const std::vector<Process>& all = case_->diagnosis.job.processes;
  const auto found = std::ranges::find(all, rank, [](const Process& each) { return each.id.rank; });
  if (found != all.end()) choose(found - all.begin());
  return found != all.end();
}

QWidget* ProcessChoice::make_bar() {
  auto* label = named(new Label({}, Tone::plain, scaled_font(1, true)), "Chosen process");
  auto* rank = line_edit("Go to rank");
  rank->setClearButtonEnabled(false);
  rank->setFixedWidth(rank->fontMetrics().horizontalAdvance(rank->placeholderText()) + 24);
  connect(rank, &QLineEdit::returnPressed, this, [this, rank, label] {
    bool is_number = false;
    const int wanted = rank->text().trimmed().toInt(&is_number);
    const bool found = is_number && choose_rank(wanted);
    label->set(found ? case_->describe(process_) : "This case has no rank " + rank->text(),
               found ? Tone::plain : Tone::red);
    rank->selectAll();
  });
  auto* previous = button("‹ Previous Group", [this] { step(-1); });
  auto* next = button("Next Group ›", [this] { step(1); });
  connect(this, &ProcessChoice::changed, label, [=, this] {
    label->set(case_->describe(process_), Tone::plain);
    for (QWidget* each : {previous, next}) each->setEnabled(case_->diagnosis.groups.size() > 1);
  });
  return bar_of({label, nullptr, previous, next, rank});
}

}  // namespace inquest::gui
