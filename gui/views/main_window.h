#pragma once

#include <QMainWindow>

#include "gui/views/pane.h"

class QDockWidget;
class QMimeData;
class QTabBar;

namespace inquest::gui {

class Banner;
class CaseHeading;
class InboxPane;
class NotesPane;
class ReplyPane;
class SignaturesPane;
class SystemPane;

// The inbox and the notes beside the panes of the open case.
class MainWindow : public QMainWindow {
 public:
  // `home` is the desk's folder.
  explicit MainWindow(const std::filesystem::path& home);
  ~MainWindow() override;

  void open(const QStringList& paths, Desk::Folder folder = Desk::Folder::queue);
  [[nodiscard]] Desk& desk() { return desk_; }

 private:
  enum Tab { kVerdict, kRanks, kBuffers, kSystem, kLog, kReply, kSignatures };

  // In main_window.cpp.
  void make_panes();
  QWidget* make_header();
  void make_docks();
  void make_status_bar();
  void restore_layout();
  void choose_case(const std::string& path);
  void load_case();
  void show_case(Shared<OpenCase> open);
  void show_header();
  void show_tab();
  void reveal(const Target& target);
  void take(const QMimeData& offered);
  void closeEvent(QCloseEvent* event) override;
  void dragEnterEvent(QDragEnterEvent* event) override;
  void dropEvent(QDropEvent* event) override;

  // In menus.cpp.
  void make_file_menu();
  void make_edit_menu();
  void make_case_menu();
  void make_view_menu();
  void make_help_menu();
  void choose_files();
  void choose_folder(Desk::Folder folder);
  void watch_folder();
  void set_watched(const QStringList& folders);
  void paste();
  void compare();
  void show_shortcuts();
  [[nodiscard]] std::vector<std::string> targets() const;

  std::filesystem::path home_;
  Desk desk_;
  ProcessChoice choice_;
  Task loading_;
  std::string path_;       // of the chosen case, which may be loading or unreadable
  Shared<OpenCase> case_;  // null until it has loaded
  std::vector<std::string> removed_;

  InboxPane* inbox_ = nullptr;
  NotesPane* notes_ = nullptr;
  QDockWidget* inbox_dock_ = nullptr;
  QDockWidget* notes_dock_ = nullptr;
  Banner* banner_ = nullptr;
  CaseHeading* heading_ = nullptr;
  QTabBar* tabs_ = nullptr;
  QStackedWidget* stack_ = nullptr;
  Notice* notice_ = nullptr;
  std::vector<Pane*> panes_;  // by Tab
  SystemPane* system_ = nullptr;
  ReplyPane* reply_ = nullptr;
  SignaturesPane* signatures_ = nullptr;
  Label* message_ = nullptr;
  QWidget* work_ = nullptr;
  QList<QAction*> case_actions_;  // those that need an open case
};

}  // namespace inquest::gui
