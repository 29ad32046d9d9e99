#include <QActionGroup>
#include <QApplication>
#include <QClipboard>
#include <QDialog>
#include <QDockWidget>
#include <QFileDialog>
#include <QMenuBar>
#include <QMessageBox>
#include <QMimeData>
#include <QTabBar>

#include "gui/views/banner.h"
#include "gui/views/inbox_pane.h"
#include "gui/views/main_window.h"
#include "gui/views/reply_pane.h"
#include "gui/views/signatures_pane.h"
#include "gui/views/system_pane.h"

namespace inquest::gui {
namespace {

QAction* add(QMenu* menu, const QString& text, const QKeySequence& keys, const std::function<void()>& call) {
  QAction* action = menu->addAction(text);
  action->setObjectName(QString(text).remove('&'));
  action->setShortcut(keys);
  QObject::connect(action, &QAction::triggered, menu, call);
  return action;
}

// Actions of which one is checked. The choice is applied at once, and remembered.
void add_choice(QMenu* menu, Preferences& preferences, const QString& setting, const QStringList& texts,
                const std::function<void(int)>& apply) {
  auto* group = new QActionGroup(menu);
  const int saved = std::clamp(preferences.value(setting).toInt(), 0, static_cast<int>(texts.size()) - 1);
  for (int index = 0; index < texts.size(); ++index) {
    QAction* action = group->addAction(add(menu, texts[index], {}, [=, &preferences] {
      preferences.set(setting, index);
      apply(index);
    }));
    action->setCheckable(true);
    action->setChecked(index == saved);
  }
  apply(saved);
}

QString menu_text(QString path) {
  return path.replace('&', "&&");
}

QString last_folder(const Preferences& preferences) {
  const QStringList recent = preferences.value("recent").toStringList();
  return recent.isEmpty() ? QString() : QFileInfo(recent[0]).absolutePath();
}

}  // namespace

void MainWindow::choose_files() {
  open(QFileDialog::getOpenFileNames(this, "Open Cases, Bundles or Logs", last_folder(desk_.preferences())));
}

void MainWindow::choose_folder(Desk::Folder folder) {
  const QString path =
      QFileDialog::getExistingDirectory(this, "Open a Folder", last_folder(desk_.preferences()));
  if (!path.isEmpty()) open({path}, folder);
}

void MainWindow::watch_folder() {
  const QString path = QFileDialog::getExistingDirectory(this, "Watch a Folder for New Cases",
                                                         last_folder(desk_.preferences()));
  if (!path.isEmpty()) set_watched(desk_.preferences().value("watched").toStringList() << path);
}

void MainWindow::set_watched(const QStringList& folders) {
  QStringList distinct = folders;
  distinct.removeDuplicates();
  desk_.preferences().set("watched", distinct);
  std::vector<std::string> paths;
  for (const QString& folder : distinct) paths.push_back(path_of(folder));
  desk_.set_watched(paths);
  message_->setText(distinct.isEmpty() ? "" : "Watching " + distinct.join(", "));
}

void MainWindow::paste() {
  const QMimeData nothing;
  const QMimeData* offered = QApplication::clipboard()->mimeData();
  take(offered ? *offered : nothing);
}

// The open case counts if a filter has hidden it from the list.
std::vector<std::string> MainWindow::targets() const {
  const std::vector<std::string> selected = inbox_->selection();
  return selected.empty() && !path_.empty() ? std::vector{path_} : selected;
}

void MainWindow::compare() {
  std::vector<std::string> others = inbox_->selection();
  std::erase(others, path_);
  if (others.size() != 1)
    return banner_->complain(
        "To compare two cases, select both in the inbox: hold Ctrl and click the second.");
  system_->compare_with(others[0]);
  tabs_->setCurrentIndex(kSystem);
}

void MainWindow::make_file_menu() {
  QMenu* menu = menuBar()->addMenu("&File");
  add(menu, "&Open Files…", QKeySequence::Open, [this] { choose_files(); });
  add(menu, "Open a &Folder…", Qt::CTRL | Qt::SHIFT | Qt::Key_O,
      [this] { choose_folder(Desk::Folder::queue); });
  add(menu, "Open a Folder as One &Job…", {}, [this] { choose_folder(Desk::Folder::one_job); });
  QMenu* recent = menu->addMenu("Open &Recent");
  recent->setObjectName("Open Recent");
  connect(recent, &QMenu::aboutToShow, this, [this, recent] {
    recent->clear();
    for (const QString& path : desk_.preferences().value("recent").toStringList())
      add(recent, menu_text(path), {}, [this, path] { open({path}); });
    recent->addSeparator();
    add(recent, "&Clear This List", {}, [this] {
      desk_.preferences().set("recent", QStringList());
    })->setEnabled(recent->actions().size() > 2);
  });
  menu->addSeparator();
  add(menu, "&Watch a Folder…", {}, [this] { watch_folder(); });
  QMenu* watched = menu->addMenu("&Stop Watching");
  connect(menu, &QMenu::aboutToShow, this, [this, watched] {
    watched->clear();
    const QStringList folders = desk_.preferences().value("watched").toStringList();
    for (const QString& folder : folders) {
      QStringList rest = folders;
      rest.removeAll(folder);
      add(watched, menu_text(folder), {}, [this, rest] { set_watched(rest); });
    }
    watched->setEnabled(!folders.isEmpty());
  });
  add(menu, "Read &All Again", Qt::Key_F5, [this] { desk_.reload(); });
  menu->addSeparator();
  case_actions_ << add(menu, "&Export the Report…", Qt::CTRL | Qt::Key_E, [this] {
    tabs_->setCurrentIndex(kReply);
    reply_->export_report();
  });
  menu->addSeparator();
  add(menu, "&New Window", QKeySequence::New, [this] {
    auto* another = new MainWindow(home_);
    another->setAttribute(Qt::WA_DeleteOnClose);
    another->show();
  });
  add(menu, "&Close the Window", Qt::CTRL | Qt::Key_W, [this] { close(); });
  add(menu, "&Quit", Qt::CTRL | Qt::Key_Q, [] { QApplication::closeAllWindows(); });
}

void MainWindow::make_edit_menu() {
  QMenu* menu = menuBar()->addMenu("&Edit");
  // A text field takes Ctrl+V for itself.
  add(menu, "&Paste as a New Case", {}, [this] {
    paste();
  })->setShortcuts({Qt::CTRL | Qt::Key_V, Qt::CTRL | Qt::SHIFT | Qt::Key_V});
  menu->addSeparator();
  const auto search_inbox = [this] {
    inbox_dock_->show();
    inbox_->start_search();
  };
  add(menu, "&Find in This Pane", QKeySequence::Find, [this, search_inbox] {
    if (!panes_[tabs_->currentIndex()]->start_search()) search_inbox();
  });
  add(menu, "&Search the Inbox", Qt::CTRL | Qt::Key_L, search_inbox);
  add(menu, "Go to the &List of Cases", Qt::Key_F6, [this] {
    inbox_dock_->show();
    inbox_->list()->setFocus();
  });
  add(menu, "Write a &Note", Qt::Key_F4, [this] {
    notes_dock_->show();
    notes_->setFocus();
    notes_->moveCursor(QTextCursor::End);
  });
}

void MainWindow::make_case_menu() {
  QMenu* menu = menuBar()->addMenu("&Case");
  add(menu, "Ne&xt", Qt::Key_F8, [this] { inbox_->step(1); });
  add(menu, "&Previous", Qt::SHIFT | Qt::Key_F8, [this] { inbox_->step(-1); });
  menu->addSeparator();
  case_actions_ << add(menu, "Copy the &Reply", Qt::CTRL | Qt::Key_R, [this] { reply_->copy_reply(false); });
  case_actions_ << add(menu, "Copy the Reply and &Mark Answered", Qt::CTRL | Qt::Key_Return,
                       [this] { reply_->copy_reply(true); });
  case_actions_ << add(menu, "&Draft a Signature", Qt::CTRL | Qt::Key_D, [this] {
    tabs_->setCurrentIndex(kSignatures);
    signatures_->start_draft();
  });
  menu->addSeparator();
  const qsizetype first_for_list = menu->actions().size();
  for (int status = 0; status < std::ssize(kStatusNames); ++status) {
    QAction* mark = add(menu, "Mark as &" + label_of(static_cast<Status>(status)),
                        Qt::ALT | static_cast<Qt::Key>(Qt::Key_1 + status), [this, status] {
                          desk_.notebook().set_status(targets(), static_cast<Status>(status));
                        });
    connect(&desk_.notebook(), &Notebook::opened, mark,
            [this, mark] { mark->setEnabled(desk_.notebook().writable()); });
  }
  menu->addSeparator();
  add(menu, "&Select Its Duplicates", Qt::CTRL | Qt::SHIFT | Qt::Key_A,
      [this] { inbox_->select_duplicates(); });
  case_actions_ << add(menu, "Compare the &Two Selected", Qt::CTRL | Qt::Key_K, [this] { compare(); });
  add(menu, "Copy the Pat&h", {},
      [this] { QApplication::clipboard()->setText(QFile::decodeName(path_.c_str())); });
  add(menu, "Remove from the &Inbox", QKeySequence::Delete, [this] {
    removed_ = targets();
    desk_.remove(removed_);
    message_->setText("Removed " + counted(std::ssize(removed_), "case") +
                      " from the inbox. Files and notes stay, and Ctrl+Z undoes it.");
  })->setShortcutContext(Qt::WidgetShortcut);
  inbox_->list()->addActions(menu->actions().mid(first_for_list));
  add(menu, "&Undo the Removal", QKeySequence::Undo,
      [this] { desk_.notebook().set_listed(std::exchange(removed_, {}), true); });
}

void MainWindow::make_view_menu() {
  QMenu* menu = menuBar()->addMenu("&View");
  for (int tab = 0; tab < tabs_->count(); ++tab) {
    add(menu, tabs_->tabText(tab), Qt::CTRL | static_cast<Qt::Key>(Qt::Key_1 + tab),
        [this, tab] { tabs_->setCurrentIndex(tab); });
  }
  menu->addSeparator();
  inbox_dock_->toggleViewAction()->setShortcut(Qt::Key_F9);
  menu->addActions({inbox_dock_->toggleViewAction(), notes_dock_->toggleViewAction()});
  menu->addSeparator();
  add_choice(menu->addMenu("&Duplicates"), desk_.preferences(), "duplicates",
             {"&Grouped", "&Listed One by One"},
             [this](int choice) { desk_.inbox().set_grouped(choice == 0); });
  add_choice(menu->addMenu("&Order"), desk_.preferences(), "order",
             {"&Newest First", "&Most Duplicates First"},
             [this](int choice) { desk_.inbox().set_order(static_cast<InboxModel::Order>(choice)); });
  add_choice(menu->addMenu("&Theme"), desk_.preferences(), "theme", {"As the De&sktop", "&Light", "&Dark"},
             [](int choice) { apply_theme(static_cast<Theme>(choice)); });
}

void MainWindow::show_shortcuts() {
  Table table{.headings = {"To", "Press"}};
  for (const QAction* heading : menuBar()->actions()) {
    Row section{.cells = {heading->iconText()}};
    for (const QAction* action : heading->menu()->actions()) {
      if (!action->shortcut().isEmpty())
        section.children.push_back(
            {{action->iconText(),
              QKeySequence::listToString(action->shortcuts(), QKeySequence::NativeText)}});
    }
    table.rows.push_back(std::move(section));
  }
  table.rows.push_back({.cells = {"In the panes"},
                        .children = {{{"Cancel loading", "Esc"}},
                                     {{"Move in the map or a diagram", "Arrow keys"}},
                                     {{"Zoom a diagram, or fit it", "+, −, 0; Ctrl+wheel"}},
                                     {{"Find again in the log", "F3; Shift+F3"}},
                                     {{"Copy a row, a section or lines", "Ctrl+C"}}}});
  auto* dialog = new QDialog(this);
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setWindowTitle("Keyboard Shortcuts");
  auto* view = new TableView("Shortcuts");
  dialog->setLayout(row_of({view}));
  dialog->resize(520, 600);
  dialog->show();
  view->set(std::move(table), 0);
}

void MainWindow::make_help_menu() {
  QMenu* menu = menuBar()->addMenu("&Help");
  add(menu, "&Keyboard Shortcuts", Qt::Key_F1, [this] { show_shortcuts(); });
  add(menu, "&About Inquest", {}, [this] {
    QMessageBox::about(this, "About Inquest",
                       plain_tip("Inquest " + QApplication::applicationVersion() +
                                 " says why an MPI or CUDA job died.\n\nNotes, pasted tickets and "
                                 "the desk's own signatures are kept in " +
                                 shown(home_.string())));
  });
}

}  // namespace inquest::gui
