#include <QtTest/qtestkeyboard.h>
#include <QtTest/qtestmouse.h>
#include <QtWidgets/qtestsupport_widgets.h>

#include <QClipboard>
#include <QComboBox>
#include <QDockWidget>
#include <QFileDialog>
#include <QMenu>
#include <QMimeData>
#include <QPlainTextEdit>
#include <QTabBar>

#include "analyzer/read/bundle/bundle.h"
#include "gui/views/diagram_view.h"
#include "gui/views/line_view.h"
#include "gui/views/main_window.h"
#include "gui/views/rank_map.h"
#include "tests/gui/desk_fixture.h"

namespace inquest::gui {
namespace {

using testing::HasSubstr;
using testing::Not;

class Window : public DeskTest {
 protected:
  Window() { start(); }

  void start() {
    EXPECT_TRUE(!window || window->close());
    window.reset();
    window = std::make_unique<MainWindow>(in("desk"));
    window->show();
    activate();
    settle();
  }

  void activate() const {
    EXPECT_TRUE(QTest::qWaitForWindowExposed(window.get(), 60'000));
    window->activateWindow();
    EXPECT_TRUE(eventually([&] { return window->isActiveWindow(); }));
  }

  void settle() const {
    EXPECT_TRUE(eventually([&] { return window->desk().workers().errands().empty(); }));
  }

  // Waits until a widget of that name is in view.
  template <typename Widget = QWidget>
  Widget* see(const QString& name) const {
    QWidget* found = nullptr;
    const auto look = [&] {
      for (QWidget* each : window->findChildren<QWidget*>(name))
        found = !found && each->isVisible() ? each : found;
      return found;
    };
    if (!eventually(look) || !dynamic_cast<Widget*>(found))
      throw std::runtime_error("not in view: " + name.toStdString());
    return dynamic_cast<Widget*>(found);
  }

  // Keys go through the window, so that its shortcuts see them first.
  void press(Qt::Key key, Qt::KeyboardModifiers modifiers = {}) const {
    QTest::keyClick(window->windowHandle(), key, modifiers);
  }
  void click(const QString& name) const { QTest::mouseClick(see(name), Qt::LeftButton); }
  [[nodiscard]] QString pane() const {
    return see<QTabBar>("Panes")->tabText(see<QTabBar>("Panes")->currentIndex());
  }
  [[nodiscard]] QString text_of(const QString& name) const { return see<QTextEdit>(name)->toPlainText(); }

  [[nodiscard]] QString current_row(const QString& table) const {
    const QModelIndex current = see<QTreeView>(table)->currentIndex();
    return current.isValid() ? static_cast<const TableModel*>(current.model())->row(current).cells.join('|')
                             : "";
  }

  void paste(const std::string& text) const {
    QApplication::clipboard()->setText(QString::fromStdString(text));
    press(Qt::Key_V, Qt::ControlModifier | Qt::ShiftModifier);
    settle();
  }

  void open(const std::string& path) const {
    window->open({QString::fromStdString(path)});
    settle();
  }

  std::string export_as(const QString& format, const std::string& name) {
    see<QComboBox>("Format")->setCurrentText(format);
    press(Qt::Key_E, Qt::ControlModifier);
    auto* field = see<QLineEdit>("fileNameEdit");
    field->setText(QString::fromStdString(in(name)));
    QTest::keyClick(field, Qt::Key_Return);
    EXPECT_TRUE(
        eventually([&] { return see<QLabel>("Message")->text().endsWith(QString::fromStdString(name)); }));
    activate();
    return contents(in(name));
  }

  std::unique_ptr<MainWindow> window;
};

TEST_F(Window, FromPasteToVerdictToReplyToExportAndBackAfterARestart) {
  see("Paste a Ticket");
  QApplication::clipboard()->setText(
      QString::fromStdString("Hello, my job dies:\n\n" + sample("gpu-crash.txt")));
  press(Qt::Key_V, Qt::ControlModifier);
  see("Verdict page");
  EXPECT_THAT(text_of("Headline"), Has("crashed: a GPU buffer"));
  EXPECT_EQ(see<QLabel>("Confidence of the verdict")->text(), "likely");
  click("Copy the command");
  EXPECT_THAT(QApplication::clipboard()->text(), Has("ompi_info"));

  click("Evidence in Log");
  EXPECT_EQ(pane(), "Log");
  EXPECT_THAT(see("Log text")->accessibleDescription(), Has("[node01:0068"));
  press(Qt::Key_F, Qt::ControlModifier);
  QTest::keyClicks(QApplication::focusWidget(), "MY JOB\r");
  EXPECT_TRUE(eventually([&] { return see<LineView>("Log text")->current() == 1; }));

  press(Qt::Key_F4);
  QTest::keyClicks(QApplication::focusWidget(), "Asked for ompi_info");
  press(Qt::Key_6, Qt::ControlModifier);
  QTest::keyClicks(see("Draft reply"), "Re: 1041 ");
  see("Draft reply")->setFocus();
  press(Qt::Key_Return, Qt::ControlModifier);
  const QString reply = QApplication::clipboard()->text();
  EXPECT_THAT(reply, Has("Re: 1041 Hello"));
  EXPECT_THAT(reply, Has("a GPU buffer"));
  EXPECT_EQ(see<QComboBox>("Status")->currentText(), "Answered");

  settle();
  const QAbstractItemModel* replaced = see<QTreeView>("Replacements")->model();
  EXPECT_EQ(replaced->match(replaced->index(0, 1), Qt::DisplayRole, "node01").size(), 1);
  const std::string markdown = export_as("Markdown", "report.md");
  EXPECT_EQ(QString::fromStdString(markdown), see<QPlainTextEdit>("Preview of the report")->toPlainText());
  EXPECT_THAT(markdown, testing::AllOf(HasSubstr("a GPU buffer"), Not(HasSubstr("node01")),
                                       Not(HasSubstr("Asked for"))));
  EXPECT_THAT(export_as("HTML", "report.html"), testing::AllOf(HasSubstr("<h1>"), Not(HasSubstr("node01"))));
  see<QComboBox>("Audience")->setCurrentText("For the site");
  export_as("Bundle", "report.zip");
  EXPECT_THAT(read_bundle(in("report.zip")).logs.at(0).text, HasSubstr("node01"));

  start();
  ASSERT_TRUE(eventually([&] { return window->desk().inbox().size() == 1; }));
  press(Qt::Key_F8);
  see("Verdict page");
  EXPECT_EQ(see<QPlainTextEdit>("Notes on the case")->toPlainText(), "Asked for ompi_info");
  EXPECT_EQ(see<QComboBox>("Status")->currentText(), "Answered");
  QApplication::clipboard()->clear();
  press(Qt::Key_R, Qt::ControlModifier);
  EXPECT_EQ(QApplication::clipboard()->text(), reply);

  open(in("report.zip"));
  EXPECT_EQ(see<QLabel>("Count of cases")->text(), "2 cases in 1 group");
  click("Evidence in Log");
  EXPECT_THAT(see("Log text")->accessibleDescription(), Has("[node01:0068"));
}

TEST_F(Window, EvidenceOfARealCrashLeadsToItsBufferFrameAndSystem) {
  open(real_crash());
  EXPECT_EQ(see<QLabel>("Confidence of the verdict")->text(), "confirmed");
  click("Evidence in Buffer");
  settle();
  EXPECT_THAT(current_row("Calls and buffers"), Has("holds the fault"));
  EXPECT_THAT(see("Picture of the buffer")->accessibleDescription(),
              Has("Device memory on GPU 0: 4 MiB, allocated at halo.cu:"));

  press(Qt::Key_1, Qt::ControlModifier);
  click("Evidence in Frame");
  settle();
  EXPECT_THAT(current_row("Frames"), Has("0|"));
  EXPECT_EQ(QApplication::focusWidget(), see("Frames"));
  for (int step = 0; step < 40 && !current_row("Frames").contains("|exchange("); ++step) press(Qt::Key_Down);
  EXPECT_TRUE(eventually([&] { return see("Source")->accessibleDescription().contains("requests"); }));

  press(Qt::Key_1, Qt::ControlModifier);
  click("Evidence in System");
  EXPECT_TRUE(eventually([&] { return current_row("System table").contains("MPI"); }));
}

TEST_F(Window, TheMapTheDiagramsAndTheFramesOfARealHangFollowEachOther) {
  open(real_hang());
  press(Qt::Key_2, Qt::ControlModifier);
  auto* kinds = see<QTabBar>("Kind of diagram");
  EXPECT_EQ(kinds->tabText(kinds->currentIndex()), "Who waits for whom");
  const auto chosen = [&] { return see<QLabel>("Chosen process")->text(); };
  EXPECT_THAT(chosen(), Has("Rank 0"));
  see("Diagram")->setFocus();
  press(Qt::Key_Right);
  EXPECT_THAT(chosen(), Not(Has("Rank 0")));
  EXPECT_EQ(see("Map of ranks")->accessibleDescription(), chosen());

  auto* map = see<RankMap>("Map of ranks");
  const OpenCase open = OpenCase::read(real_hang(), window->desk().catalogue());
  for (std::size_t process = 0; process < 3; ++process) {
    QTest::mouseClick(map->viewport(), Qt::LeftButton, {}, map->cell_of(process).center());
    EXPECT_EQ(chosen(), open.describe(process));
  }
  QTest::keyClicks(see("Go to rank"), "7\r");
  EXPECT_EQ(chosen(), "This case has no rank 7");
  QTest::keyClicks(see("Go to rank"), "1\r");
  QTest::keyClick(map, Qt::Key_Right);
  EXPECT_THAT(chosen(), Has("Rank 2"));

  kinds->setCurrentIndex(0);
  auto* diagram = see<DiagramView>("Diagram");
  const double scale = diagram->transform().m11();
  click("Zoom in");
  EXPECT_GT(diagram->transform().m11(), scale);
  click("Fit");
  const Diagram tree = stack_diagram(open);
  const auto leaf =
      std::ranges::find_if(tree.boxes, [](const Diagram::Box& box) { return box.state.has_value(); });
  QTest::mouseClick(diagram->viewport(), Qt::LeftButton, {},
                    diagram->mapFromScene(leaf->area_of(1).center()));
  EXPECT_EQ(chosen(), open.describe(leaf->process));
  EXPECT_THAT(current_row("Frames"), Has(qPrintable(leaf->lines[1].text)));

  press(Qt::Key_3, Qt::ControlModifier);
  EXPECT_EQ(chosen(), open.describe(leaf->process));
}

TEST_F(Window, TwoSelectedCasesAreCompared) {
  open(real_crash());
  open(real_hang());
  press(Qt::Key_F6);
  press(Qt::Key_A, Qt::ControlModifier);
  press(Qt::Key_K, Qt::ControlModifier);
  EXPECT_TRUE(
      eventually([&] { return see<QLabel>("System summary")->text().endsWith("differences from crash"); }));
  press(Qt::Key_F, Qt::ControlModifier);
  QTest::keyClicks(QApplication::focusWidget(), "launch line");
  const QAbstractItemModel* table = see<QTreeView>("System table")->model();
  const auto cell = [&](int column) { return table->index(0, column, table->index(0, 0)).data().toString(); };
  EXPECT_TRUE(eventually([&] { return cell(1).endsWith("deadlock") && cell(2).endsWith("./halo"); }));
}

TEST_F(Window, ABadFileIsNamedAndTheRestOfADropStillLoads) {
  folder.write("queue/a.txt", sample("gpu-crash.txt"));
  folder.write("queue/b.txt", "Hello\n");
  folder.write("queue/core", std::string(5000, '\1'));
  QMimeData dropped;
  dropped.setUrls({QUrl::fromLocalFile(in("missing").c_str()), QUrl::fromLocalFile(in("queue").c_str())});
  QDropEvent drop({600, 300}, Qt::CopyAction | Qt::MoveAction, &dropped, Qt::LeftButton, Qt::ShiftModifier);
  QDragEnterEvent enter({600, 300}, drop.possibleActions(), &dropped, Qt::LeftButton, Qt::ShiftModifier);
  QApplication::sendEvent(window.get(), &enter);
  QApplication::sendEvent(window.get(), &drop);
  EXPECT_EQ(drop.dropAction(), Qt::CopyAction);
  settle();
  EXPECT_THAT(text_of("Complaint"), Has("missing: No such file or directory"));
  EXPECT_THAT(text_of("Complaint"), Has("core: this is a binary file, not a log"));
  EXPECT_THAT(text_of("Headline"), Has("a GPU buffer"));

  see<QComboBox>("Cause")->setCurrentText("unreadable");
  EXPECT_EQ(see<QLabel>("Count of cases")->text(), "1 of 3 cases");
  press(Qt::Key_F6);
  press(Qt::Key_Home);
  see("Try Again");
  press(Qt::Key_Delete);
  click("Clear Filters");
  EXPECT_EQ(see<QLabel>("Count of cases")->text(), "2 cases");
  press(Qt::Key_F6);
  press(Qt::Key_Z, Qt::ControlModifier);
  EXPECT_TRUE(eventually([&] { return window->desk().inbox().size() == 3; }));
}

TEST_F(Window, MarkupInALogStaysText) {
  const std::string markup = "<b>bold</b><img src=x>";
  folder.write("<i>job.txt", "halo: halo.c:3: main: Assertion `" + markup + "' failed.\n");
  open(in("<i>job.txt"));
  EXPECT_THAT(see("Evidence in Log")->findChild<QTextEdit*>()->toPlainText(), Has(markup.c_str()));
  EXPECT_THAT(window->desk().inbox().index(0, 0).data(Qt::ToolTipRole).toString(), Has("&lt;i&gt;job.txt"));
  for (int tab = 0; tab < see<QTabBar>("Panes")->count(); ++tab) {
    see<QTabBar>("Panes")->setCurrentIndex(tab);
    settle();
  }
  for (const QWidget* widget : window->findChildren<QWidget*>()) {
    EXPECT_THAT(widget->toolTip(), testing::AllOf(Not(Has("<b>")), Not(Has("<i>"))));
    const auto* label = qobject_cast<const QLabel*>(widget);
    EXPECT_TRUE(!label || !label->text().contains('<') || label->textFormat() == Qt::PlainText);
  }
}

TEST_F(Window, ADraftedSignatureIsTriedOnTheInboxAndSaved) {
  paste(sample("gpu-crash.txt"));
  paste("licd: error 17 from the licence server of this site\n");
  paste("Starting\nlicd: error 29 from the licence server of this site\n");
  press(Qt::Key_D, Qt::ControlModifier);
  EXPECT_TRUE(eventually([&] {
    return text_of("Outcome of the trial") == "It matches 2 of 3 cases in the inbox. Its own examples pass.";
  }));
  auto* editor = see<QPlainTextEdit>("Draft signature");
  editor->setPlainText(
      editor->toPlainText().replace("Say in one line what went wrong", "The licence server is down"));
  click("Save Signature");
  EXPECT_TRUE(eventually([&] { return text_of("Headline").contains("The licence server is down"); }));

  press(Qt::Key_F, Qt::ControlModifier);
  QTest::keyClicks(QApplication::focusWidget(), "licence server");
  EXPECT_TRUE(
      eventually([&] { return current_row("Signature list").startsWith("The licence server is down"); }));
}

TEST_F(Window, ADraftForARecordMatchesItsFunction) {
  open(real_hang());
  open(real_crash());
  press(Qt::Key_D, Qt::ControlModifier);
  EXPECT_TRUE(
      eventually([&] { return text_of("Outcome of the trial").startsWith("It matches 1 of 2 cases"); }));
  EXPECT_THAT(see<QPlainTextEdit>("Draft signature")->toPlainText(), Has("exchange"));
}

TEST_F(Window, LayoutThemeAndRecentFilesAreRemembered) {
  folder.write("R&D.txt", "Hello\n");
  open(in("R&D.txt"));
  window->findChild<QAction*>("Dark")->trigger();
  window->findChild<QDockWidget*>("Notes")->close();
  EXPECT_TRUE(window->close());
  apply_theme(Theme::light);
  start();
  EXPECT_LT(window->grab().toImage().pixelColor(window->width() - 30, window->height() / 2).lightness(), 60);
  EXPECT_FALSE(window->findChild<QDockWidget*>("Notes")->isVisible());
  auto* recent = window->findChild<QMenu*>("Open Recent");
  Q_EMIT recent->aboutToShow();
  EXPECT_THAT(recent->actions().at(0)->text(), Has("/R&&D.txt"));
}

TEST_F(Window, NewerNotesAreNamedAndCasesStillOpen) {
  window.reset();
  ASSERT_EQ(shell("sqlite3 " + in("desk/notes.sqlite") + " 'PRAGMA user_version = 9'"), 0);
  const std::string before = contents(in("desk/notes.sqlite"));
  start();
  EXPECT_THAT(text_of("Complaint"), Has("notes.sqlite: these notes are of format 9"));
  paste(sample("gpu-crash.txt"));
  see("Verdict page");
  EXPECT_TRUE(see<QPlainTextEdit>("Notes on the case")->isReadOnly());
  EXPECT_FALSE(see("Status")->isEnabled());
  window.reset();
  EXPECT_EQ(contents(in("desk/notes.sqlite")), before);
}

TEST_F(Window, TheProgramOpensItsArgumentsAndSaysIfThereIsNoDisplay) {
  folder.write("job.txt", sample("gpu-crash.txt"));
  QProcess program;
  QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
  environment.insert("XDG_CONFIG_HOME", in("settings").c_str());
  program.setProcessEnvironment(environment);
  program.start(BUILD_DIR "/bin/inquest-gui", {"--desk", in("desk").c_str(), in("job.txt").c_str()});
  // This window shares the desk, and so lists what the program has opened.
  EXPECT_TRUE(eventually([&] { return window->desk().inbox().find(in("job.txt")); }));
  program.kill();
  program.waitForFinished();
  EXPECT_EQ(shell("env -i " BUILD_DIR "/bin/inquest-gui 2>" + in("error")), 2);
  EXPECT_THAT(contents(in("error")), HasSubstr("there is no display"));
}

}  // namespace
}  // namespace inquest::gui
