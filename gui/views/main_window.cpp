#include "gui/views/main_window.h"

#include <QCloseEvent>
#include <QDockWidget>
#include <QFileInfo>
#include <QMessageBox>
#include <QMimeData>
#include <QScreen>
#include <QStatusBar>

#include "gui/views/banner.h"
#include "gui/views/buffers_pane.h"
#include "gui/views/case_heading.h"
#include "gui/views/inbox_pane.h"
#include "gui/views/log_pane.h"
#include "gui/views/ranks_pane.h"
#include "gui/views/reply_pane.h"
#include "gui/views/signatures_pane.h"
#include "gui/views/system_pane.h"
#include "gui/views/verdict_pane.h"
#include "gui/views/work_bar.h"

namespace inquest::gui {
namespace {

// Text that is nothing but the paths of files, as a terminal or a file manager gives them.
QStringList paths_in(const QString& text) {
  constexpr int kLongest = 20'000;
  if (text.size() > kLongest) return {};
  QStringList paths = text.split('\n', Qt::SkipEmptyParts);
  for (QString& path : paths) path = path.trimmed();
  const auto exists = [](const QString& path) { return path.startsWith('/') && QFileInfo::exists(path); };
  return std::ranges::all_of(paths, exists) ? paths : QStringList();
}

}  // namespace

MainWindow::MainWindow(const std::filesystem::path& home)
    : home_(home), desk_(home), loading_(desk_.workers(), [this](const QString& reason) {
        show_case(nullptr);
        notice_->say("This case cannot be shown", reason, {button("Try Again", [this] { load_case(); })});
      }) {
  setAcceptDrops(true);
  banner_ = new Banner;
  make_panes();
  setCentralWidget(column_of({banner_, make_header(), stack_}));
  make_status_bar();
  make_docks();
  make_file_menu();
  make_edit_menu();
  make_case_menu();
  make_view_menu();
  make_help_menu();

  connect(&desk_, &Desk::problem, banner_, &Banner::complain);
  connect(&desk_, &Desk::arrived, inbox_, &InboxPane::select);
  connect(&desk_, &Desk::refreshed, this, [this](const std::vector<std::string>& paths) {
    if (std::ranges::count(paths, path_) > 0) load_case();
  });
  connect(&desk_.notebook(), &Notebook::opened, this, &MainWindow::show_header);
  connect(&desk_.notebook(), &Notebook::changed, this, [this] {
    if (!path_.empty() && !desk_.inbox().find(path_)) choose_case({});
    show_header();
  });
  const auto show_problems = [this] {
    for (const std::string& problem : desk_.catalogue()->problems)
      banner_->complain("A signature was left out. " + shown(problem));
  };
  connect(&desk_, &Desk::catalogue_changed, this, show_problems);
  show_problems();
  load_case();
  restore_layout();
}

// The panes work for the desk, which would go first.
MainWindow::~MainWindow() {
  delete work_;
  desk_.notebook().disconnect(this);
  delete inbox_dock_;
  delete notes_dock_;
  delete takeCentralWidget();
}

void MainWindow::make_panes() {
  auto* verdict = new VerdictPane(desk_);
  system_ = new SystemPane(desk_);
  reply_ = new ReplyPane(desk_);
  signatures_ = new SignaturesPane(desk_);
  panes_ = {verdict,
            new RanksPane(desk_, choice_),
            new BuffersPane(desk_, choice_),
            system_,
            new LogPane(desk_),
            reply_,
            signatures_};
  tabs_ = named(new QTabBar, "Panes");
  tabs_->setExpanding(false);
  for (const char* name : {"Verdict", "Ranks", "Buffers", "System", "Log", "Reply", "Signatures"})
    tabs_->addTab(name);
  stack_ = new QStackedWidget;
  for (Pane* pane : panes_) {
    stack_->addWidget(pane);
    connect(pane, &Pane::problem, banner_, &Banner::complain);
    connect(pane, &Pane::done, this, [this](const QString& message) { message_->setText(message); });
  }
  notice_ = named(new Notice, "Notice");
  stack_->addWidget(notice_);
  connect(tabs_, &QTabBar::currentChanged, this, &MainWindow::show_tab);
  connect(verdict, &VerdictPane::evidence_chosen, this, &MainWindow::reveal);
  connect(verdict, &VerdictPane::signature_chosen, this, [this](const std::string& id) {
    signatures_->show_signature(id);
    tabs_->setCurrentIndex(kSignatures);
  });
  connect(signatures_, &SignaturesPane::case_chosen, this,
          [this](const std::string& path) { inbox_->select(path); });
}

QWidget* MainWindow::make_header() {
  heading_ = new CaseHeading(desk_.notebook());
  auto* whole = new QVBoxLayout;
  whole->setContentsMargins(0, 0, 0, 1);
  whole->setSpacing(2);
  whole->addWidget(heading_);
  whole->addLayout(row_of({tabs_, nullptr}, {4, 0, 0, 0}));
  return new Backdrop(Backdrop::Look::bar, whole);
}

void MainWindow::make_docks() {
  inbox_ = new InboxPane(desk_);
  notes_ = named(new NotesPane(desk_.notebook(), NotesPane::Field::text), "Notes on the case");
  notes_->setPlaceholderText("Notes are saved as you type, and never leave the desk.");
  const auto dock = [this](const QString& title, QWidget* content) {
    auto* made = new QDockWidget(title, this);
    made->setObjectName(title);
    made->setFeatures(QDockWidget::DockWidgetMovable | QDockWidget::DockWidgetClosable);
    made->setWidget(content);
    addDockWidget(Qt::LeftDockWidgetArea, made);
    return made;
  };
  inbox_dock_ = dock("Inbox", inbox_);
  notes_dock_ = dock("Notes", notes_);
  connect(inbox_, &InboxPane::chosen, this, &MainWindow::choose_case);
  auto* count = named(new Label({}, Tone::quiet), "Count of cases");
  count->setContentsMargins(8, 0, 8, 0);
  statusBar()->addPermanentWidget(count);
  connect(inbox_, &InboxPane::counted, count, &Label::setText);
}

void MainWindow::make_status_bar() {
  message_ = named(new Label, "Message");
  work_ = new WorkBar(desk_.workers());
  auto* left = new QWidget;
  left->setLayout(row_of({message_}, {8, 0, 0, 0}));
  statusBar()->setSizeGripEnabled(false);
  statusBar()->setFixedHeight(fontMetrics().height() + 11);
  statusBar()->addWidget(left, 1);
  statusBar()->addPermanentWidget(work_);
}

void MainWindow::restore_layout() {
  const Preferences& preferences = desk_.preferences();
  if (!restoreGeometry(preferences.value("geometry").toByteArray()))
    resize(QSize(1440, 900).boundedTo(screen()->availableSize()));
  if (!restoreState(preferences.value("docks").toByteArray())) {
    resizeDocks({inbox_dock_}, {350}, Qt::Horizontal);
    resizeDocks({inbox_dock_, notes_dock_}, {600, 110}, Qt::Vertical);
  }
  for (QSplitter* splitter : findChildren<QSplitter*>()) {
    if (!splitter->objectName().isEmpty())
      splitter->restoreState(preferences.value("splitters/" + splitter->objectName()).toByteArray());
  }
  set_watched(preferences.value("watched").toStringList());
  inbox_->list()->setFocus();
}

void MainWindow::closeEvent(QCloseEvent* event) {
  QStringList losses;
  if (const QString error = desk_.notebook().flush(); !error.isEmpty())
    losses << "The latest notes could not be saved. " + error;
  if (signatures_->has_unsaved_draft()) losses << "The draft of a signature has not been saved.";
  if (!losses.isEmpty()) {
    QMessageBox box(QMessageBox::Warning, "Close Anyway?", {}, QMessageBox::Discard | QMessageBox::Cancel,
                    this);
    box.setTextFormat(Qt::PlainText);
    box.setText(losses.join('\n'));
    if (box.exec() != QMessageBox::Discard) return event->ignore();
  }
  Preferences& preferences = desk_.preferences();
  preferences.set("geometry", saveGeometry());
  preferences.set("docks", saveState());
  for (const QSplitter* splitter : centralWidget()->findChildren<QSplitter*>()) {
    if (!splitter->objectName().isEmpty())
      preferences.set("splitters/" + splitter->objectName(), splitter->saveState());
  }
}

void MainWindow::open(const QStringList& paths, Desk::Folder folder) {
  constexpr int kMostRecent = 12;
  QStringList recent;
  std::vector<std::string> names;
  for (const QString& path : paths) {
    names.push_back(path_of(path));
    if (recent.size() < kMostRecent) recent << QFileInfo(path).absoluteFilePath();
  }
  Preferences& preferences = desk_.preferences();
  recent += preferences.value("recent").toStringList();
  recent.removeDuplicates();
  preferences.set("recent", QStringList(recent.mid(0, kMostRecent)));
  if (!names.empty()) desk_.open(names, folder);
}

void MainWindow::take(const QMimeData& offered) {
  QStringList paths;
  for (const QUrl& url : offered.urls()) {
    if (!url.isLocalFile())
      return banner_->complain(url.toDisplayString() + ": the desk opens only files on this machine");
    paths << url.toLocalFile();
  }
  const QString text = offered.text();
  if (paths.isEmpty()) paths = paths_in(text);
  if (!paths.isEmpty()) return open(paths);
  if (QStringView(text).trimmed().isEmpty())
    return banner_->complain("There is no text and no file to paste.");
  desk_.paste(text);
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
  // Never as a move, after which a file manager would delete the file.
  if (event->source() || (!event->mimeData()->hasUrls() && !event->mimeData()->hasText())) return;
  event->setDropAction(Qt::CopyAction);
  event->accept();
}

void MainWindow::dropEvent(QDropEvent* event) {
  take(*event->mimeData());
  event->setDropAction(Qt::CopyAction);
  event->accept();
}

void MainWindow::choose_case(const std::string& path) {
  if (std::exchange(path_, path) == path) return;
  desk_.set_viewed(path);
  message_->clear();
  notes_->set_case(path);
  load_case();
}

void MainWindow::load_case() {
  loading_.drop();
  if (Shared<OpenCase> open = desk_.just_read(path_)) return show_case(std::move(open));
  // A case that is read anew stays in view meanwhile.
  if (!case_ || case_->path != path_) show_case(nullptr);
  if (path_.empty()) {
    return notice_->say("Paste a ticket, or drop a case here",
                        "Inquest reads job output, mails, case folders and bundles, and says why the job "
                        "died and what to change. "
                        "A folder of tickets is read as a queue, with duplicates grouped.",
                        {button(
                             "Paste a Ticket", [this] { paste(); }, true),
                         button("Open Files…", [this] { choose_files(); }),
                         button("Open a Folder…", [this] { choose_folder(Desk::Folder::queue); }),
                         button("Watch a Folder…", [this] { watch_folder(); })});
  }
  notice_->say({}, "Loading…");
  loading_.start(
      "Diagnosing " + shown(file_name(path_)),
      [path = path_, catalogue = desk_.catalogue()](const Errand&) {
        return OpenCase::read(path, catalogue);
      },
      [this](const Shared<OpenCase>& open) { show_case(open); });
}

void MainWindow::show_case(Shared<OpenCase> open) {
  case_ = std::move(open);
  // No pane may hear of a process while it still has another case.
  for (Pane* pane : panes_) pane->set_case(nullptr);
  choice_.set_case(case_);
  for (Pane* pane : panes_) pane->set_case(case_);
  for (QAction* action : case_actions_) action->setEnabled(case_ != nullptr);
  show_header();
  show_tab();
}

void MainWindow::show_header() {
  const Ticket* ticket = desk_.inbox().find(path_);
  heading_->setVisible(ticket != nullptr);
  setWindowTitle(ticket ? ticket->name : "");
  if (ticket) heading_->set(*ticket, case_.get());
}

void MainWindow::show_tab() {
  const int tab = tabs_->currentIndex();
  stack_->setCurrentWidget(case_ || tab == kSignatures ? static_cast<QWidget*>(panes_[tab]) : notice_);
}

void MainWindow::reveal(const Target& target) {
  constexpr std::array kTabs = {kVerdict, kLog, kRanks, kRanks, kBuffers, kBuffers, kSystem};
  const Tab tab = kTabs.at(static_cast<std::size_t>(target.kind));
  tabs_->setCurrentIndex(tab);
  panes_[tab]->reveal(target);
}

}  // namespace inquest::gui
