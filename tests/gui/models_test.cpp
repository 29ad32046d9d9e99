#include <QtTest/qabstractitemmodeltester.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "analyzer/read/input_error.h"
#include "analyzer/report/reply.h"
#include "collector/store/database.h"
#include "gui/models/diagram.h"
#include "gui/models/identity.h"
#include "gui/models/line_file.h"
#include "gui/models/process_tables.h"
#include "gui/models/signature_trial.h"
#include "gui/models/system_table.h"
#include "tests/gui/desk_fixture.h"

namespace inquest::gui {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

constexpr auto kFatal = QAbstractItemModelTester::FailureReportingMode::Fatal;

const Shared<Catalogue>& catalogue() {
  static const auto loaded = std::make_shared<const Catalogue>(Catalogue::load(Catalogue::default_folders()));
  return loaded;
}

class Models : public DeskTest {
 protected:
  static Ticket ticket(const std::string& name, const std::string& fingerprint, int day,
                       const std::string& host = "", const std::string& signature = "",
                       Confidence confidence = Confidence::likely) {
    return {{.path = "/queue/" + name,
             .seen = std::chrono::sys_seconds(day * 24h),
             .fingerprint = fingerprint,
             .signature = catalogue()->find(signature),
             .confidence = confidence,
             .title = "Title of " + name,
             .program = "app-" + fingerprint,
             .hosts = {host}},
            catalogue()};
  }

  // "a(c b) d" for two threads.
  static std::string outline(const QAbstractItemModel& model, const QModelIndex& parent = {}) {
    std::string text;
    for (int row = 0; row < model.rowCount(parent); ++row) {
      const QModelIndex index = model.index(row, 0, parent);
      text += (row > 0 ? " " : "") + index.data().toString().toStdString();
      if (model.hasChildren(index)) text += '(' + outline(model, index) + ')';
    }
    return text;
  }

  void execute(const char* sql) const {
    store::Database(notes, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE).execute(sql);
  }

  static QStringList lines_of(const Table& table) {
    QStringList lines;
    for (const Row& section : table.rows) {
      for (const Row& row : section.children) lines << row.cells.join('|');
    }
    return lines;
  }

  std::string notes = in("notes.sqlite");
};

TEST_F(Models, InboxThreadsDuplicatesAndKeepsItsIndexes) {
  const Notebook notebook(notes);
  InboxModel inbox(notebook);
  const QAbstractItemModelTester tester(&inbox, kFatal);
  inbox.add({ticket("b", "one", 2), ticket("d", "two", 4)});
  EXPECT_EQ(outline(inbox), "d b");
  const QPersistentModelIndex held = inbox.index_of("/queue/b");

  inbox.add({ticket("a", "one", 1), ticket("c", "one", 3)});
  EXPECT_EQ(outline(inbox), "d a(c b)");
  EXPECT_EQ(held.data().toString(), "b");
  EXPECT_EQ(held.parent().data().toString(), "a");
  EXPECT_EQ(inbox.new_duplicates(held.parent()), 2);
  inbox.set_order(InboxModel::Order::most_duplicates);
  EXPECT_EQ(outline(inbox), "a(c b) d");
  inbox.add({ticket("c", "two", 5)});
  EXPECT_EQ(outline(inbox), "d(c) a(b)");
  inbox.set_grouped(false);
  EXPECT_EQ(outline(inbox), "c d b a");
  inbox.remove({"/queue/b", "/queue/d"});
  EXPECT_EQ(outline(inbox), "c a");
  EXPECT_FALSE(held.isValid());
}

TEST_F(Models, InboxFilters) {
  Notebook notebook(notes);
  InboxModel inbox(notebook);
  const QAbstractItemModelTester tester(&inbox, kFatal);
  inbox.add({ticket("a", "x", 1, "gpu1", "null-pointer", Confidence::confirmed),
             ticket("b", "y", 2, "gpu10", "gpu-buffer-unreadable"), ticket("c", "z", 3, "fat1")});
  notebook.set_status({"/queue/b"}, Status::answered);
  notebook.set_text("/queue/c", "Rang the Vendor");
  const std::vector<std::pair<Filter, std::string>> expected = {
      {{.words = "TITLE  gpu10"}, "b"},
      {{.words = "vendor"}, "c"},
      {{.words = "null-pointer"}, "a"},
      {{.cause = "device-buffer"}, "b"},
      {{.cause = std::string(Filter::kNoFinding)}, "c"},
      {{.confidence = Confidence::likely}, "b"},
      {{.statuses = {Status::fresh}}, "c a"},
      {{.node = "gpu1"}, "a"},
      {{.node = "gpu"}, "b a"},
      {{.program = "app-z"}, "c"},
      {{.since = std::chrono::sys_seconds(48h)}, "c b"},
      {{.until = std::chrono::sys_seconds(48h)}, "a"},
      {{.cause = "device-buffer", .node = "fat1"}, ""}};
  for (const auto& [filter, names] : expected) {
    inbox.set_filter(filter);
    EXPECT_EQ(outline(inbox), names);
  }
}

TEST_F(Models, TablesOfARealCrashPassTheTester) {
  const OpenCase open = OpenCase::read(real_crash(), catalogue());
  const Process& process = open.process(open.first_process);
  TableModel model;
  const QAbstractItemModelTester tester(&model, kFatal);
  model.set(frame_table(process.frames()));
  EXPECT_EQ(model.rowCount(), process.frames().size());
  model.set(system_table(Systems(open, ""), false, "", "mpi.vendor").table);
  EXPECT_EQ(model.index_of(SystemTable::kSought).siblingAtColumn(1).data().toString(), "Open MPI");
  model.set(activity_table(process));
  EXPECT_THAT(lines_of(activity_table(process)),
              testing::Contains(
                  testing::AllOf(Has("MPI_Isend|"), Has("|halo.cu:"), Has("|4 MiB|"), Has("device memory"))));
  EXPECT_TRUE(model.index_of(0).parent().isValid());
}

TEST_F(Models, SystemShowsWhatDiffersBetweenNodes) {
  Systems systems(OpenCase::read(real_crash(), catalogue()), "");
  Diagnosis diagnosis;
  for (const std::string host : {"gpu1", "gpu2", "gpu3"}) {
    Process& process = diagnosis.job.processes.emplace_back(Process{.id = {host}, .memory = Memory()});
    process.facts.set("env.SLURMD_NODENAME", host);
    if (host == "gpu2") process.facts.set("env.UCX_TLS", std::string("tcp"));
    diagnosis.job.nodes.emplace_back(Node{host})
        .facts.set("gpu.driver_version", std::string(host == "gpu3" ? "535.54" : "550.90"));
  }
  diagnosis.job.messages.push_back({"NVRM: Xid (PCI:0000:3b:00): 79, GPU has fallen off the bus."});
  systems.own = Inventory(diagnosis);
  const SystemTable differences = system_table(systems, true, "", "");
  EXPECT_EQ(differences.summary, "2 differences between 3 nodes");
  EXPECT_THAT(lines_of(differences.table),
              ElementsAre(Has("|550.90|gpu[1-2]"), Has("differs|535.54|gpu3"),
                          Has("UCX_TLS|(not set)|gpu[1,3]"), Has("differs|tcp|gpu2")));
  EXPECT_THAT(lines_of(system_table(systems, false, "xid", "").table), ElementsAre(Has("Xid 79|")));
}

TEST_F(Models, DiagramsOfARealHang) {
  const OpenCase open = OpenCase::read(real_hang(), catalogue());
  const Diagram waits = wait_diagram(open);
  std::vector<QString> arrows;
  arrows.reserve(waits.edges.size());
  for (const Diagram::Edge& edge : waits.edges)
    arrows.push_back(waits.boxes[edge.from].lines[0].text + " > " + waits.boxes[edge.to].lines[0].text);
  EXPECT_THAT(arrows, testing::IsSupersetOf({"Rank 0 > Rank 1", "Rank 1 > Rank 0"}));
  const Diagram stacks = stack_diagram(open);
  EXPECT_EQ(stacks.edges.at(0).label, "ranks 0-2 (3)");
  for (const Diagram* diagram : {&waits, &stacks}) {
    for (const Diagram::Box& box : diagram->boxes) {
      const auto overlaps = [&](const Diagram::Box& other) { return other.area.intersects(box.area); };
      EXPECT_EQ(std::ranges::count_if(diagram->boxes, overlaps), 1);
    }
  }
}

TEST_F(Models, ReplyClaimsNoMoreThanTheDiagnosis) {
  folder.write("crash.txt", sample("gpu-crash.txt"));
  folder.write("vague.txt", "My job does not work, please help.\n");
  const auto reply_to = [](const std::string& path) {
    return to_reply(OpenCase::read(path, catalogue()).diagnosis);
  };
  EXPECT_THAT(reply_to(real_crash()), testing::AllOf(HasSubstr("We have found why"), HasSubstr("halo.cu:"),
                                                     Not(HasSubstr("not proven"))));
  EXPECT_THAT(reply_to(in("crash.txt")),
              testing::AllOf(HasSubstr("likely reason"), HasSubstr("This is not proven")));
  EXPECT_THAT(reply_to(in("vague.txt")),
              testing::AllOf(HasSubstr("cannot yet say why"), HasSubstr("inquest run --")));
}

TEST_F(Models, LinesAreTheSameHoweverTheLogWasSaved) {
  std::string text;
  for (int line = 1; line <= 9000; ++line)
    text += line == 4000 ? std::string(100'000, 'x') + "Needle\n"
                         : "\x1b[31mline\x1b[0m " + std::to_string(line) + '\n';
  folder.write("plain", text + "no end");
  ASSERT_EQ(
      shell(
          "cd " + folder.path() +
          R"( && gzip -k plain && tar cf tar plain && iconv -t UTF-16 plain >wide && sed 's/$/\r/' plain >dos)"),
      0);
  for (const char* name : {"plain", "plain.gz", "tar", "wide", "dos"}) {
    SCOPED_TRACE(name);
    const LineFile file = LineFile::of_file(in(name));
    Errand errand;
    EXPECT_EQ(file.size(), 9001);
    EXPECT_THAT(file.lines(1, 1), ElementsAre("line 1"));
    EXPECT_THAT(file.lines(3999, 3), ElementsAre("line 3999", Has("xx …"), "line 4001"));
    EXPECT_THAT(file.lines(9000, 5), ElementsAre("line 9000", "no end"));
    EXPECT_EQ(file.find("nEEDLE", 8000, false, errand), 4000);
    EXPECT_EQ(file.find("needle", 4000, true, errand), 4000);
    EXPECT_EQ(file.find(" 17", 170, false, errand), 171);
    EXPECT_EQ(file.find(" 17", 170, true, errand), 17);
    EXPECT_EQ(file.find("absent", 1, false, errand), std::nullopt);
  }
}

TEST_F(Models, SourcesAreFoundUnderAnotherFolder) {
  folder.write("checkout/src/halo.cu", "");
  EXPECT_EQ(find_source("/home/someone/app/src/halo.cu", {in("none"), in("checkout")}),
            in("checkout/src/halo.cu"));
  EXPECT_EQ(find_source("/home/someone/app/src/grid.cu", {in("checkout")}), "");
  EXPECT_EQ(find_source("/dev/zero", {}), "");
}

TEST_F(Models, TrialNamesTheLineOfAMistakeAndAnIdThatIsTaken) {
  Errand errand;
  const auto problems = [&](const std::string& text) {
    const Trial trial = try_signature(text, "", Catalogue::default_folders(), {}, errand);
    EXPECT_EQ(trial.id, "");
    return trial.problems;
  };
  EXPECT_THAT(problems("id = 'a'\ncause = \n"), ElementsAre(Has("Line 2")));
  EXPECT_THAT(problems(contents(catalogue()->find("null-pointer")->file)), ElementsAre(Has("is taken")));
}

// The sample is of the first format, and is never to be made anew.
TEST_F(Models, NotesOfFormat1Open) {
  folder.write("notes.sqlite", sample("notes-1.sqlite"));
  const Notes read = NotesFile(notes).exchange({});
  ASSERT_EQ(read.size(), 2);
  const Note& note = read.at("/queue/1041.eml");
  EXPECT_TRUE(note.listed);
  EXPECT_EQ(note.status, Status::waiting);
  EXPECT_EQ(note.text, "Asked for ompi_info.\nSame as 1033 – größer.");
  EXPECT_EQ(note.reply, "Hello,\n");
  EXPECT_FALSE(read.at("/queue/1033.eml").listed);
  EXPECT_EQ(read.at("/queue/1033.eml").status, Status::closed);
}

TEST_F(Models, NotesThatAreNewerForeignOrDamagedAreRefusedAndLeftAlone) {
  const auto expect_refusal = [&](const std::string& reason) {
    const std::string before = contents(notes);
    EXPECT_THAT([&] { NotesFile{notes}; }, ThrowsMessage<InputError>(HasSubstr(notes + ": " + reason)));
    EXPECT_EQ(contents(notes), before);
  };
  NotesFile older(notes);
  execute("PRAGMA user_version = 2");
  expect_refusal("these notes are of format 2, from a newer Inquest");
  EXPECT_THROW(older.exchange({{"/a", {.status = Status::open}}}), InputError);
  execute("PRAGMA application_id = 7");
  expect_refusal("this is not a notes file");
  folder.write("notes.sqlite", std::string(2000, 'x'));
  expect_refusal("file is not a database");
}

TEST_F(Models, NotesStayWholeWhenTheWriterIsKilled) {
  const auto text_of = [](int number) { return std::to_string(number) + std::string(50'000, '.'); };
  for (int round = 0; round < 5; ++round) {
    std::array<int, 2> told = {};
    ASSERT_EQ(pipe(told.data()), 0);
    const pid_t writer = fork();
    if (writer == 0) {
      NotesFile file(notes);
      std::string before = file.exchange({})["/a"].text;
      for (int number = 0; number < 2 || write(told[1], "", 1) == 1; ++number) {
        const NoteEdit edit{.text = {{std::exchange(before, text_of(number)), text_of(number)}}};
        file.exchange({{"/a", edit}, {"/b", edit}});
      }
      _exit(1);
    }
    char byte = 0;
    close(told[1]);
    EXPECT_EQ(read(told[0], &byte, 1), 1);
    usleep(round * 700);
    kill(writer, SIGKILL);
    waitpid(writer, nullptr, 0);
    close(told[0]);
    Notes left = NotesFile(notes).exchange({});
    EXPECT_GE(std::stoi(left["/a"].text), 1);
    EXPECT_TRUE(left["/a"].text == text_of(std::stoi(left["/a"].text)) && left["/b"].text == left["/a"].text);
  }
}

TEST_F(Models, TwoWindowsKeepBothTheirNotes) {
  Notebook one(notes);
  Notebook other(notes);
  one.set_text("/a", "shared\nwrong");
  ASSERT_TRUE(eventually([&] { return other.note("/a").text == "shared\nwrong"; }));
  one.set_text("/a", "shared\nfrom one");
  other.set_text("/a", "shared\nwrong\nfrom the other");
  other.set_status({"/a"}, Status::waiting);
  EXPECT_EQ(one.flush(), "");
  EXPECT_EQ(other.flush(), "");
  EXPECT_EQ(other.note("/a").text, "shared\nfrom one\nfrom the other");
  EXPECT_TRUE(eventually([&] { return one.note("/a").text == other.note("/a").text; }));
  EXPECT_EQ(one.note("/a").status, Status::waiting);
}

TEST_F(Models, ANoteThatCannotBeWrittenIsKeptUntilItCan) {
  Notebook notebook(notes);
  ASSERT_TRUE(eventually([&] { return notebook.writable(); }));
  execute("CREATE TRIGGER full BEFORE INSERT ON note BEGIN SELECT RAISE(FAIL, 'no room'); END");
  notebook.set_text("/a", "precious");
  EXPECT_THAT(notebook.flush(), Has("notes.sqlite: no room"));
  execute("DROP TRIGGER full");
  EXPECT_TRUE(eventually([&] { return NotesFile(notes).exchange({})["/a"].text == "precious"; }));
}

TEST_F(Models, AWatchedFolderBringsNewAndChangedCasesButNotRemovedOnes) {
  folder.write("queue/old.txt", "Hello\n");
  Desk desk(in("desk"));
  const InboxModel& inbox = desk.inbox();
  const QAbstractItemModelTester tester(&desk.inbox(), kFatal);
  desk.set_watched({in("queue")});
  ASSERT_TRUE(eventually([&] { return inbox.find(in("queue/old.txt")); }));
  EXPECT_EQ(inbox.find(in("queue/old.txt"))->entry.signature, nullptr);
  folder.write("queue/old.txt", sample("gpu-crash.txt"));
  folder.write("queue/new.txt", sample("gpu-crash.txt"));
  ASSERT_TRUE(eventually([&] { return inbox.size() == 2 && inbox.rowCount() == 1; }));

  desk.remove({in("queue/new.txt")});
  folder.write("queue/new.txt", sample("gpu-crash.txt") + "Any news?\n");
  folder.write("queue/newest.txt", "Hello\n");
  ASSERT_TRUE(
      eventually([&] { return inbox.find(in("queue/newest.txt")) && desk.workers().errands().empty(); }));
  EXPECT_EQ(inbox.find(in("queue/new.txt")), nullptr);
  desk.open({in("queue/new.txt")});
  EXPECT_TRUE(eventually([&] { return inbox.find(in("queue/new.txt")); }));

  desk.remove({in("queue/new.txt")});
  ASSERT_EQ(desk.notebook().flush(), "");
  folder.write("other.txt", "Another ticket\n");
  std::filesystem::rename(in("other.txt"), in("queue/new.txt"));
  EXPECT_TRUE(eventually([&] { return inbox.find(in("queue/new.txt")); }));
}

TEST_F(Models, NotesStayWithTheirTicket) {
  namespace fs = std::filesystem;
  NotesFile file(notes);
  const auto note_on = [&](const std::string& name) {
    file.exchange({{in(name), {.identity = identity_of(in(name))}}});
    return NotesFile(notes).exchange({})[in(name)];
  };
  folder.write("a.txt", "Zoe's job\n");
  fs::copy(real_crash(), in("case"));
  for (const char* name : {"a.txt", "case"}) {
    note_on(name);
    file.exchange(
        {{in(name), {.status = Status::answered, .text = {{"", name}}, .reply = {{"", "Dear Zoe"}}}}});
  }
  folder.write("a.txt", "Zoe's job\nAny news?\n");
  EXPECT_EQ(note_on("a.txt").status, Status::answered);
  ASSERT_EQ(shell("cp -p " + in("a.txt") + ' ' + in("copy.txt")), 0);
  EXPECT_TRUE(note_on("copy.txt").is_blank());

  fs::rename(in("case"), in("moved"));
  EXPECT_EQ(note_on("moved").text, "case");
  EXPECT_FALSE(NotesFile(notes).exchange({})[in("case")].listed);

  fs::rename(in("a.txt"), in("done.txt"));
  folder.write("a.txt", "Ida's job\n");
  const Note successor = note_on("a.txt");
  EXPECT_EQ(successor.status, Status::fresh);
  EXPECT_EQ(successor.reply, "");
  EXPECT_THAT(successor.text, HasSubstr("replaced:\na.txt"));
  EXPECT_EQ(note_on("done.txt").reply, "Dear Zoe");
}

TEST_F(Models, ACaseThatIsAskedForArrivesDiagnosed) {
  folder.write("job.txt", sample("gpu-crash.txt"));
  Desk desk(in("desk"));
  Shared<OpenCase> open;
  QObject::connect(&desk, &Desk::arrived, [&](const std::string& path) { open = desk.just_read(path); });
  desk.open({in("job.txt")});
  ASSERT_TRUE(eventually([&] { return desk.inbox().size() == 1; }));
  ASSERT_NE(open, nullptr);
  EXPECT_EQ(open->diagnosis.fingerprint, desk.inbox().find(in("job.txt"))->entry.fingerprint);
  EXPECT_EQ(desk.just_read(in("job.txt")), nullptr);
}

TEST_F(Models, CancellingEndsAReadInItsMiddle) {
  std::string text;
  while (text.size() < 20 << 20) text += "step 1 of many: residual 0.001\n";
  folder.write("long.log", text);
  Workers workers;
  QString failure;
  Task task(workers, [&](const QString& reason) { failure = reason; });
  std::atomic<bool> read_through = false;
  std::atomic<bool> started = false;
  const auto work = [&](const Errand& errand) {
    started = true;
    while (!errand.cancelled) usleep(1000);
    return read_through = LineFile::of_file(in("long.log")).size() > 0;
  };
  task.start("Reading", work, [](const Shared<bool>&) { FAIL() << "a cancelled task gave a result"; });
  ASSERT_TRUE(eventually([&] { return started.load(); }));
  const std::weak_ptr<Errand> errand = workers.errands().at(0);
  workers.cancel_all();
  EXPECT_THAT(failure, Has("cancelled"));
  ASSERT_TRUE(eventually([&] { return errand.expired(); }));
  EXPECT_FALSE(read_through);
}

}  // namespace
}  // namespace inquest::gui
