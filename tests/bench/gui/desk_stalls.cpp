// Works the real window through 10,000 cases, a case of 100,000 ranks and a log of 1 GB, and prints how long
// its event loop was held up at worst. The inputs are made in the folder that is given, and kept for the next
// run.

#include <fmt/format.h>
#include <unistd.h>

#include <QApplication>
#include <QKeyEvent>
#include <QScrollBar>
#include <QSettings>
#include <QTabBar>
#include <QTemporaryDir>
#include <fstream>

#include "collector/store/record_file.h"
#include "gui/views/main_window.h"

namespace inquest::gui {
namespace {

namespace fs = std::filesystem;

constexpr int kCases = 10'000;
constexpr int kRanks = 100'000;
constexpr int kRanksOfANode = 32;
constexpr int kPlaces = 300;
constexpr std::size_t kLogBytes = 1'000'000'000;
constexpr double kGoalMs = 100;

// The catalogue's own examples, and as many failures that it does not know and that share no fingerprint.
void make_queue(const fs::path& folder, const Catalogue& catalogue) {
  std::vector<std::string> logs;
  for (const Signature& signature : catalogue.signatures) {
    for (const Signature::Example& example : signature.hits) {
      if (!example.log.empty()) logs.push_back(example.log);
    }
  }
  fs::create_directories(folder);
  for (int number = 0; number < kCases; ++number) {
    std::string word = std::to_string(number);
    for (char& digit : word) digit += 'a' - '0';
    std::ofstream(folder / fmt::format("{:05}.txt", number))
        << "Hello, my job died. This is what it printed:\n\n"
        << (number % 2 == 0 ? logs[number / 2 % logs.size()] : "solver " + word + " gave up") << '\n';
  }
}

// One rank has crashed. The others wait for their neighbours, at 300 places in the program.
void make_record(const fs::path& file) {
  store::Record record;
  record.modules = {{1, "/opt/app/solver"}, {2, "/usr/lib/libmpi.so.40"}};
  for (int place = 0; place <= kPlaces; ++place) {
    const auto frame = [&](int module, const std::string& function, int line) {
      const bool first = record.frames.empty() || record.frames.back().stack != place + 1;
      record.frames.push_back({place + 1, first ? 0 : record.frames.back().depth + 1, module, line, function,
                               "solver.cpp", line});
    };
    for (const char* function : {"opal_progress", "ompi_request_wait", "mca_pml_ob1_recv", "PMPI_Recv"}) {
      if (place < kPlaces) frame(2, function, 0);
    }
    frame(1, fmt::format("exchange_{}", place), 100 + place);
    frame(1, fmt::format("stage_{}", place % 12), 40 + (place % 12));
    frame(1, "main", 10);
  }
  for (int rank = 0; rank < kRanks; ++rank) {
    const int node = (rank / kRanksOfANode) + 1;
    const int id = rank + 1;
    const bool crashed = rank == kRanks * 3 / 4;
    const int stack = (crashed ? kPlaces : rank % kPlaces) + 1;
    const std::int64_t now = 1'700'000'000'000'000'000;
    if (rank % kRanksOfANode == 0)
      record.nodes.push_back(
          {.id = node, .host = fmt::format("gpu{:04}", node), .reason = "death", .complete = 1});
    record.processes.push_back({.id = id,
                                .node = node,
                                .pid = id,
                                .rank = rank,
                                .ranks = kRanks,
                                .program = 1,
                                .variables = {node == 7 ? 2 : 1},
                                .fate = crashed ? "signal" : "alive",
                                .time = now,
                                .mpi_phase = "running"});
    if (crashed) record.processes.back().signal = 11;

    record.threads.push_back({.process = id, .tid = id, .failed = crashed, .stack = stack});
    record.communicators.push_back({id, "MPI_COMM_WORLD", rank, kRanks});
    record.calls.push_back(
        {id, id, id, "MPI_Recv", crashed ? "finished" : "in_call", stack, "MPI_COMM_WORLD"});
    record.buffers.push_back({id, 1, 0x10000, 8, "MPI_DOUBLE", 64, 0x10000, 64, (rank + 1) % kRanks, 7});
    const store::Numbers none(2);
    record.timelines.push_back({id, {now - 3'000'000'000, now}, {1 << 30, 1 << 30}, none, none, none});
  }
  record.programs = {{1, {"./solver"}}};
  record.variables = {{1, "UCX_TLS", "rc,sm"}, {2, "UCX_TLS", "tcp"}};
  std::ofstream(file) << store::serialize(record);
}

void make_log(const fs::path& file) {
  std::string block;
  for (int step = 0; block.size() < 1 << 20; ++step)
    block += fmt::format("step {:7} t = {:.6f} residual = {:.4e} energy = {:.8f}\n", step, step * 1e-4,
                         1.0 / (step + 1), step * 0.37);
  std::ofstream log(file);
  for (std::size_t written = 0; written < kLogBytes; written += block.size()) log << block;
  log << "slurmstepd: error: *** JOB 48211 ON gpu01 CANCELLED AT 2025-03-04T09:12:00 DUE TO TIME LIMIT ***\n";
}

double milliseconds(clockid_t clock) {
  timespec now = {};
  clock_gettime(clock, &now);
  return (static_cast<double>(now.tv_sec) * 1e3) + (static_cast<double>(now.tv_nsec) / 1e6);
}

double wall_time() {
  return milliseconds(CLOCK_MONOTONIC);
}

double processor_time() {
  return milliseconds(CLOCK_THREAD_CPUTIME_ID);
}

// The wall time, less all that this thread has spent waiting for a core. Waits for locks and disks count.
double own_time() {
  const auto queued = [] {
    double running = 0;
    double waiting = 0;
    std::ifstream("/proc/thread-self/schedstat") >> running >> waiting;
    return waiting / 1e6;
  };
  for (;;) {
    const double before = queued();
    const double now = wall_time();
    if (queued() == before) return now - before;
  }
}

// A stall is the time between two ticks of a timer that is due every millisecond.
class Bench {
 public:
  explicit Bench(MainWindow& window) : window_(window) {
    heartbeat_.setTimerType(Qt::PreciseTimer);
    QObject::connect(&heartbeat_, &QTimer::timeout, [this] {
      for (Gaps* gaps : {&wall_, &own_, &processor_}) gaps->tick();
    });
    heartbeat_.start(1);
    fmt::print("{:44} {:>8} {:>10} {:>16} {:>10}\n", "Step", "Took, s", "Stall, ms", "With its own core",
               "Its CPU");
  }

  // Does something, and waits for all the work that it starts.
  void act(const std::function<void()>& action) {
    action();
    constexpr double kQuietMs = 60;
    for (double busy = wall_time(); wall_.last - busy < kQuietMs;) {
      QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
      QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
      if (!window_.desk().workers().errands().empty()) busy = wall_.last;
    }
  }

  void step(const std::string& name, const std::function<void()>& action) {
    for (Gaps* gaps : {&wall_, &own_, &processor_}) *gaps = {gaps->clock};
    const double start = wall_.last;
    act(action);
    fmt::print("{:44} {:8.1f} {:10.0f} {:17.0f} {:10.0f}\n", name, (wall_.last - start) / 1e3, wall_.longest,
               own_.longest, processor_.longest);
    std::fflush(stdout);
    worst = std::max(worst, own_.longest);
  }

  template <typename Widget = QWidget>
  [[nodiscard]] Widget& find(const QString& name) const {
    auto* found = window_.findChild<Widget*>(name);
    if (!found) throw std::logic_error("the window has no " + name.toStdString());
    return *found;
  }

  void press(const QString& name, Qt::Key key) {
    QKeyEvent event(QEvent::KeyPress, key, Qt::NoModifier);
    act([&] { QCoreApplication::sendEvent(&find(name), &event); });
  }

  void type(const QString& name, const QString& text) {
    for (qsizetype length = 0; length <= text.size(); ++length)
      act([&] { find<QLineEdit>(name).setText(text.left(length)); });
  }

  void scroll(const QString& name) {
    QScrollBar* bar = find<QAbstractScrollArea>(name).verticalScrollBar();
    for (int tenth = 0; tenth <= 10; ++tenth) act([&] { bar->setValue(bar->maximum() / 10 * tenth); });
  }

  void menu(const QString& name) {
    act([&] { find<QAction>(name).trigger(); });
  }

  void tour(const std::string& subject) {
    auto& tabs = find<QTabBar>("Panes");
    for (int tab = 1; tab < tabs.count(); ++tab)
      step(subject + ": " + tabs.tabText(tab).toStdString(), [&] { tabs.setCurrentIndex(tab); });
  }

  double worst = 0;

 private:
  struct Gaps {
    double (*clock)();
    double last = clock();
    double longest = 0;

    void tick() {
      const double before = std::exchange(last, clock());
      longest = std::max(longest, last - before);
    }
  };

  MainWindow& window_;
  QTimer heartbeat_;
  Gaps wall_{wall_time};
  Gaps own_{own_time};
  Gaps processor_{processor_time};
};

void work_the_queue(Bench& bench, MainWindow& window, const fs::path& queue) {
  bench.step("10,000 cases: open", [&] { window.open({queue.c_str()}); });
  if (window.desk().inbox().size() != kCases) throw std::logic_error("the queue did not load");
  bench.step("10,000 cases: scroll and step", [&] {
    bench.scroll("Cases");
    for (int step = 0; step < 20; ++step) bench.menu("Next");
  });
  bench.step("10,000 cases: search", [&] {
    bench.type("Search cases and notes", "gpu memory");
    bench.type("Search cases and notes", "");
  });
  bench.step("10,000 cases: ungroup, select and mark all", [&] {
    bench.menu("Listed One by One");
    bench.act([&] { bench.find<QTreeView>("Cases").selectAll(); });
    bench.menu("Mark as Open");
    bench.menu("Grouped");
    bench.menu("Next");
  });
  bench.step("10,000 cases: try a draft", [&] { bench.menu("Draft a Signature"); });
  bench.step("10,000 cases: change the theme", [&] {
    bench.menu("Dark");
    bench.menu("Light");
  });
}

int run(const fs::path& folder) {
  const QTemporaryDir home;
  QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, home.path());
  auto window = std::make_unique<MainWindow>(path_of(home.path()));
  if (!fs::exists(folder / "queue")) make_queue(folder / "queue", *window->desk().catalogue());
  if (!fs::exists(folder / "ranks.sqlite")) make_record(folder / "ranks.sqlite");
  if (!fs::exists(folder / "long.log")) make_log(folder / "long.log");
  // Otherwise the saving of the settings waits for the disk to take these inputs.
  sync();
  window->resize(1920, 1080);
  window->show();
  Bench bench(*window);
  bench.act([] {});
  work_the_queue(bench, *window, folder / "queue");

  bench.menu("Verdict");
  bench.step("100,000 ranks: open", [&] { window->open({(folder / "ranks.sqlite").c_str()}); });
  if (!bench.find<QTextEdit>("Headline").toPlainText().startsWith("Rank 75000 of 100000 crashed"))
    throw std::logic_error("the large case did not load");
  bench.tour("100,000 ranks");
  bench.step("100,000 ranks: map, tree and waits", [&] {
    bench.menu("Ranks");
    bench.scroll("Map of ranks");
    for (const Qt::Key key : {Qt::Key_Right, Qt::Key_Down, Qt::Key_Left}) bench.press("Map of ranks", key);
    for (int kind = 0; kind < 2; ++kind) {
      bench.act([&] { bench.find<QTabBar>("Kind of diagram").setCurrentIndex(kind); });
      for (const Qt::Key key :
           {Qt::Key_Right, Qt::Key_Minus, Qt::Key_Minus, Qt::Key_Minus, Qt::Key_Minus, Qt::Key_0})
        bench.press("Diagram", key);
    }
  });

  bench.menu("Verdict");
  bench.step("1 GB log: open", [&] { window->open({(folder / "long.log").c_str()}); });
  bench.tour("1 GB log");
  bench.step("1 GB log: scroll and search", [&] {
    bench.menu("Log");
    bench.scroll("Log text");
    bench.type("Find in the log", "absent");
    bench.press("Find in the log", Qt::Key_Return);
  });
  if (bench.find<QLabel>("Log summary").text() != "No line has that text")
    throw std::logic_error("the log was not searched");
  fmt::print("Longest stall with a core of its own: {:.0f} ms; the goal is {:.0f}\n", bench.worst, kGoalMs);
  return bench.worst > kGoalMs ? 1 : 0;
}

}  // namespace
}  // namespace inquest::gui

int main(int argc, char** argv) try {
  const QApplication application(argc, argv);
  QCoreApplication::setOrganizationName("inquest");
  if (argc != 2) throw std::invalid_argument("usage: desk_stalls FOLDER");
  return inquest::gui::run(std::filesystem::absolute(argv[1]));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
