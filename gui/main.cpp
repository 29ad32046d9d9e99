#include <QApplication>
#include <QCommandLineParser>
#include <QIcon>
#include <QStandardPaths>
#include <algorithm>
#include <cstdio>

#include "analyzer/read/scheduler/site_settings.h"
#include "gui/views/main_window.h"

namespace {

// Without a display Qt aborts, with a message about its plug-ins.
bool has_display() {
  return std::ranges::any_of(std::array{"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"},
                             [](const char* name) { return !qEnvironmentVariableIsEmpty(name); });
}

}  // namespace

int main(int argc, char** argv) {
  using namespace inquest::gui;
  inquest::apply_site_settings();
  const bool displayed = has_display();
  const std::unique_ptr<QCoreApplication> application(displayed ? new QApplication(argc, argv)
                                                                : new QCoreApplication(argc, argv));
  QCoreApplication::setOrganizationName("inquest");
  QCoreApplication::setApplicationName("inquest-gui");
  QCoreApplication::setApplicationVersion(INQUEST_VERSION);

  QCommandLineParser parser;
  parser.setApplicationDescription("Inquest's triage desk: from a ticket to a reply.");
  parser.addHelpOption();
  parser.addVersionOption();
  parser.addPositionalArgument("INPUT", "A case, a bundle, a log, or a folder of them.", "[INPUT...]");
  const QCommandLineOption home(
      "desk", "Keep notes, pasted tickets and drafted signatures in <folder>.", "folder",
      QStandardPaths::writableLocation(QStandardPaths::GenericDataLocation) + "/inquest/desk");
  parser.addOption(home);
  parser.process(*application);
  if (!displayed) {
    std::fputs("inquest-gui: there is no display. Connect with ssh -X, or use inquest triage.\n", stderr);
    return 2;
  }

  QApplication::setApplicationDisplayName("Inquest");
  QApplication::setDesktopFileName("inquest-gui");
  QApplication::setWindowIcon(QIcon(":/inquest.svg"));
  MainWindow window(std::filesystem::absolute(path_of(parser.value(home))));
  window.show();
  window.open(parser.positionalArguments());
  return QApplication::exec();
}
