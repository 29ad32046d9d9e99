#include "gui/views/system_pane.h"

#include <QMenu>

namespace inquest::gui {

SystemPane::SystemPane(Desk& desk)
    : Pane(desk), filling_(desk.workers(), [this](const QString& reason) { Q_EMIT problem(reason); }) {
  auto* compare = named(new QPushButton("Compare With"), "Compare With");
  auto* menu = new QMenu(compare);
  compare->setMenu(menu);
  connect(menu, &QMenu::aboutToShow, this, [this, menu] { offer_cases(*menu); });
  search_->setMaximumWidth(220);
  connect(search_, &QLineEdit::textChanged, this, [this] { fill(); });
  connect(differences_, &QCheckBox::toggled, this, [this] { fill(); });
  set_content(column_of({bar_of({summary_, nullptr, differences_, compare, search_}), table_}));
}

bool SystemPane::start_search() {
  search_->setFocus();
  search_->selectAll();
  return search_->isVisible();
}

void SystemPane::offer_cases(QMenu& menu) {
  constexpr int kMostOffered = 20;
  menu.clear();
  if (!other_path_.empty()) menu.addAction("End the Comparison", this, [this] { compare_with({}); });
  menu.addSeparator();
  const InboxModel& inbox = desk_.inbox();
  for (int row = 0; row < std::min(inbox.rowCount(), kMostOffered); ++row) {
    const Ticket& ticket = inbox.ticket(inbox.index(row, 0));
    if (ticket.entry.path == case_->path || !ticket.entry.error.empty()) continue;
    menu.addAction(QString(ticket.name).replace('&', "&&"), this,
                   [this, path = ticket.entry.path] { compare_with(path); });
  }
  menu.addSeparator();
  menu.addAction("For others, select two cases and choose Case › Compare")->setEnabled(false);
}

void SystemPane::compare_with(const std::string& path) {
  other_path_ = path;
  const QSignalBlocker quiet(differences_);
  differences_->setChecked(!path.empty());
  restart();
}

void SystemPane::refresh() {
  filling_.drop();
  // A comparison is made for one case, and does not carry over to the next.
  if (systems_ && systems_->path != case_->path && systems_->other_path == other_path_ &&
      !other_path_.empty())
    return compare_with({});
  task_.start(
      "Reading the system's state",
      [open = case_, other = other_path_](const Errand&) { return Systems(*open, other); },
      [this](const Shared<Systems>& systems) {
        systems_ = systems;
        if (!systems->other_problem.isEmpty()) Q_EMIT problem(systems->other_problem);
        if (systems->own.items.empty() && systems->other_path.empty()) {
          return say("The text does not describe the system",
                     "Ask the owner for the output of ompi_info or mpichversion and of nvidia-smi, or for a "
                     "case from inquest run.");
        }
        fill();
      });
}

void SystemPane::go_to(const Target& target) {
  const QSignalBlocker quiet_search(search_);
  const QSignalBlocker quiet_box(differences_);
  search_->clear();
  differences_->setChecked(false);
  fill(target.fact);
  table_->setFocus();
}

void SystemPane::fill(const std::string& fact) {
  if (!systems_ || task_.running()) return;
  filling_.start(
      {},
      [systems = systems_, only = differences_->isChecked(), text = search_->text().trimmed(),
       fact](const Errand&) { return system_table(*systems, only, text, fact); },
      [this](const Shared<SystemTable>& made) {
        setCurrentIndex(1);
        summary_->setText(made->summary);
        table_->set({made, &made->table}, 1);
        table_->select_key(SystemTable::kSought);
        ready();
      });
}

}  // namespace inquest::gui
