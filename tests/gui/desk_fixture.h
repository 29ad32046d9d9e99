#pragma once

#include <QtCore/qtestsupport_core.h>
#include <gmock/gmock.h>

#include <QApplication>
#include <QProcess>
#include <QSettings>

#include "gui/models/desk.h"
#include "tests/analyzer/scratch_folder.h"

inline void PrintTo(const QString& text, std::ostream* out) {
  *out << text.toStdString();
}

#include "tests/contents.h"

namespace inquest::gui {

MATCHER_P(Has, part, std::string("has ") + part) {
  return arg.contains(QString(part));
}

// Runs the event loop until the condition holds. The limit is only there to end a test that has failed.
template <typename Condition>
[[nodiscard]] bool eventually(Condition condition) {
  constexpr int kLimitMs = 60'000;
  return QTest::qWaitFor([&] { return static_cast<bool>(condition()); }, kLimitMs);
}

inline std::string sample(const std::string& name) {
  return contents(SOURCE_DIR "/tests/gui/samples/" + name);
}

inline int shell(const std::string& command) {
  return QProcess::execute("timeout", {"120", "sh", "-c", QString::fromStdString(command)});
}

// A folder with the case of a real job, which is run once for all the tests.
inline const std::string& recorded(const std::string& name, const std::string& options,
                                   const std::string& job) {
  static const ScratchFolder folder;
  static std::map<std::string, std::string> cases;
  const auto [made, is_new] = cases.try_emplace(name, folder.path() + '/' + name);
  if (is_new) {
    shell(
        "ulimit -c 0; export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 "
        "OMPI_MCA_odls_base_sigkill_timeout=0; "
        "cd " BUILD_DIR "/tests/programs; exec ../../bin/inquest run -o " +
        made->second + ' ' + options + " -- mpirun.openmpi --oversubscribe " + job + " >/dev/null 2>&1");
  }
  return made->second;
}

inline const std::string& real_crash() {
  return recorded("crash", "", "-np 2 ./halo");
}

inline const std::string& real_hang() {
  return recorded("hang", "--hang-timeout 3", "-np 3 ./deaths-openmpi deadlock");
}

// An application, and settings and a desk's folder that are the test's own.
class DeskTest : public testing::Test {
 protected:
  static void SetUpTestSuite() {
    static int count = 1;
    static std::string name = "gui_test";
    static std::array<char*, 2> words = {name.data()};
    QCoreApplication::setAttribute(Qt::AA_DontUseNativeDialogs);
    new QApplication(count, words.data());
    QCoreApplication::setOrganizationName("inquest");
  }
  static void TearDownTestSuite() { delete QCoreApplication::instance(); }

  DeskTest() {
    QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, QString::fromStdString(in("settings")));
  }

  [[nodiscard]] std::string in(const std::string& name) const { return folder.path() + '/' + name; }

  ScratchFolder folder;
};

}  // namespace inquest::gui
