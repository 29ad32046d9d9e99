#include <fcntl.h>
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <sys/stat.h>

#include <map>

#include "analyzer/diagnose/fingerprint.h"
#include "analyzer/read/input_error.h"
#include "analyzer/read/log/read_log.h"
#include "analyzer/triage/formats.h"
#include "collector/store/record_file.h"
#include "tests/analyzer/scratch_folder.h"

namespace inquest {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using Words = std::vector<std::string>;

const Catalogue& catalogue() {
  static const Catalogue loaded = Catalogue::load({SOURCE_DIR "/signatures"});
  return loaded;
}

// As Open MPI prints a crash.
std::string crash(const Words& frames, const std::string& host = "gpu7", int pid = 4211) {
  Words lines = {"*** Process received signal ***", "Signal: Segmentation fault (11)",
                 "Signal code: Address not mapped (1)", fmt::format("Failing at address: 0x55{}000", pid)};
  for (const std::string& frame : frames)
    lines.push_back(fmt::format("[{:2}] {}[0x55{}431]", lines.size() - 4, frame, pid));
  lines.emplace_back("*** End of error message ***");
  std::string log;
  for (const std::string& line : lines) log += fmt::format("[{}:{}] {}\n", host, pid, line);
  return log;
}

std::string crash_in(const std::string& function, const std::string& host = "gpu7") {
  return crash({"./halo(" + function + "+0x31)", "./halo(main+0x10)"}, host);
}

std::string lost_gpu(const std::string& host, const std::string& address) {
  return fmt::format(
      "job started\nMar  5 10:00:02 {} kernel: NVRM: Xid (PCI:{}): 79, GPU has fallen off the bus.\n", host,
      address);
}

TEST(Fingerprint, IsEqualWithinARowAndDiffersBetweenRows) {
  const Words halo = {"./halo(exchange+0x31)", "./halo(step+0x9)", "./halo(main+0x10)"};
  const std::vector<Words> faults = {
      {crash(halo), crash(halo, "login", 99871), crash(halo) + crash(halo, "gpu8", 5000),
       crash({"/home/ann/halo2(exchange.constprop.0+0x7)", "/home/ann/halo2(step+0x1)"}),
       crash({"/lib/libc.so.6(memcpy+0x3)", "./halo(exchange+0x31)", "./halo(exchange+0x40)",
              "./halo(step+0x9)"})},
      {crash({"./halo(exchange+0x31)", "./halo(restart+0x9)"})},
      {crash_in("exchange")},
      {crash({"./wave(exchange+0x31)", "./wave(main+0x10)"})},
      {crash({"./halo(+0x1431)"}), crash({"/tmp/halo(+0x1431)"}, "gpu9", 7001)},
      {crash({"./halo(+0x1502)"})},
      {crash({"./wave(+0x1431)"})},
      {crash({"/lib/libmpi.so.40(PMPI_Send+0x5)", "./halo(pack+0x9)"}),
       crash({"/lib/libmpi.so.40(MPI_Waitall+0x9)", "./halo(pack+0x2)"})},
      {crash({"/lib/libmpi.so.40(PMPI_Allreduce+0x5)", "./halo(pack+0x9)"})},
      {"halo: grid.c:12: fill: Assertion `n > 0' failed.",
       "halo: /home/ann/grid.c:15: fill: Assertion `n > 0' failed."},
      {"halo: grid.c:12: fill: Assertion `n < 9' failed."},
      {"grid.cu:18: CUDA error: out of memory", "[gpu2:7711] /src/grid.cu:20: CUDA error: out of memory"},
      {"mesh.cu:18: CUDA error: out of memory"},
      {lost_gpu("gpu1", "0000:3b:00"), lost_gpu("gpu2", "0000:86:00")},
      {"Hi, my job on gpu7 is slow. Thanks, Ann", "Hi, my job on host1 is slow. Thanks, Person1"},
      {"Hi, I cannot log in to the cluster."},
  };
  std::map<std::string, std::size_t> rows;
  for (std::size_t row = 0; row < faults.size(); ++row) {
    for (const std::string& log : faults[row]) {
      Case job;
      read_log_text(log, "job.log", catalogue().line_patterns, job);
      EXPECT_EQ(rows.try_emplace(diagnose(std::move(job), catalogue()).fingerprint, row).first->second, row)
          << log;
      EXPECT_EQ(rows.size(), row + 1) << log;
    }
  }
}

TEST(Fingerprint, TakesNamesAsTheSourceHasThem) {
  const std::map<std::string, std::string> names = {
      {"int Grid<3, std::pair<int, int> >::at(int) const", "Grid::at"},
      {"(anonymous namespace)::pack(float*) [clone .isra.0]", "pack"},
      {"mesh::(anonymous namespace)::pack()", "mesh::pack"},
      {"step._omp_fn.2", "step"},
      {"__flux_MOD_limit", "limit"},
      {"limit_", "limit"},
      {"julia_solve_10422", "solve"},
      {"cupy.cuda.runtime.setDevice", "cupy.cuda.runtime.setDevice"},
      {"<module>", "<module>"},
  };
  for (const auto& [function, name] : names) EXPECT_EQ(bare_name(function), name);
}

class Triage : public testing::Test {
 protected:
  void write(const std::string& name, const std::string& text, std::time_t time = 0) {
    folder_.write(name, text);
    const std::array<timespec, 2> times = {{{time}, {time}}};
    utimensat(AT_FDCWD, path(name).c_str(), times.data(), 0);
  }

  [[nodiscard]] std::string path(const std::string& name) const { return folder_.path() + '/' + name; }

  [[nodiscard]] Queue run() const {
    return sort_entries(read_entries(list_entries({folder_.path()}), catalogue(), [](std::size_t) {}));
  }

  [[nodiscard]] std::vector<Words> groups() const {
    const Queue queue = run();
    std::vector<Words> all;
    for (const Members& members : queue.groups) {
      all.emplace_back();
      for (const std::size_t index : members)
        all.back().push_back(queue.entries[index].path.substr(path("").size()));
    }
    return all;
  }

  [[nodiscard]] Words suspects() const {
    Words all;
    for (const Suspect& suspect : run().suspects)
      all.push_back(
          fmt::format("{}/{} {}", suspect.hardware.host, suspect.hardware.gpu, suspect.jobs.size()));
    return all;
  }

 private:
  ScratchFolder folder_;
};

TEST_F(Triage, GroupsTicketsAndFoldersOldestFirst) {
  write("a.txt", crash_in("pack"), 86400);
  write("b/slurm-1.out", crash_in("pack", "gpu8"), 60);
  write("b/halo", std::string(100, '\1'));
  write("c.txt", crash_in("unpack"));
  write(".hidden", crash_in("pack"));
  EXPECT_THAT(groups(), ElementsAre(ElementsAre("b", "a.txt"), ElementsAre("c.txt")));
  EXPECT_THAT(to_text(run()), testing::StartsWith("3 jobs in 2 groups\n"));
  EXPECT_THAT(to_json(run()), HasSubstr(R"("count": 2,
      "first_seen": "1970-01-01T00:01:00Z",
      "last_seen": "1970-01-02T00:00:00Z",)"));
  EXPECT_THAT(to_json(run()), HasSubstr("b/halo: this is a binary file"));
}

TEST_F(Triage, SetsUnknownFailuresApartByTheirWords) {
  write("a", "the mesh is tangled at step 12 on gpu7\n");
  write("b", "the mesh is tangled at step 40 on login\n");
  write("c", "the flux has the wrong sign\n");
  EXPECT_THAT(groups(), ElementsAre(ElementsAre("a", "b"), ElementsAre("c")));
}

TEST_F(Triage, DatesARecordByItsOwnClock) {
  store::Record record;
  record.nodes.push_back({.id = 1, .host = "gpu7", .reason = "death", .complete = 1});
  record.processes.push_back({.id = 1,
                              .node = 1,
                              .pid = 9,
                              .fate = "signal",
                              .time = 120'000'000'000,
                              .signal = 11,
                              .mpi_phase = "none"});
  write("case/gpu7.sqlite", store::serialize(record), 86400);
  write("job/inquest-1/gpu7.sqlite", store::serialize(record), 86400);
  write("merged.sqlite", store::serialize(record), 86400);
  EXPECT_THAT(groups(), ElementsAre(ElementsAre("case", "job", "merged.sqlite")));
  for (const Entry& entry : run().entries) EXPECT_EQ(entry.seen.time_since_epoch().count(), 120);
  EXPECT_THAT(suspects(), ElementsAre("gpu7/ 3"));
}

TEST_F(Triage, ReportsWhatCannotBeReadAndGoesOn) {
  write("good", crash_in("pack"));
  write("cut.sqlite", "SQLite format 3");
  write("picture", std::string(100, '\1'));
  std::filesystem::create_directory(path("empty"));
  std::filesystem::create_symlink("gone", path("link"));
  std::filesystem::create_symlink("loop", path("loop"));
  mkfifo(path("pipe").c_str(), 0600);
  const Queue queue = run();
  EXPECT_EQ(queue.entries.size(), 1);
  EXPECT_EQ(queue.unreadable.size(), 6);
  for (const Entry& entry : queue.unreadable) {
    EXPECT_THAT(entry.error, testing::StartsWith(entry.path + ": "));
    for (const std::string& output : {to_text(queue), to_json(queue), to_csv(queue)})
      EXPECT_THAT(output, HasSubstr(entry.path));
  }
  EXPECT_THROW(list_entries({path("missing")}), InputError);
}

TEST_F(Triage, NamesANodeAndAGpuThatKeepFailing) {
  write("a", crash_in("pack", "gpu7"));
  write("b", crash_in("unpack", "gpu7.example.org"));
  write("c", crash_in("pack", "gpu8"));
  write("everywhere",
        crash({"./halo(+0x1)"}, "gpu7") + crash({"./halo(+0x1)"}, "gpu8") + crash({"./halo(+0x1)"}, "gpu9"));
  EXPECT_THAT(suspects(), IsEmpty());
  write("d", crash_in("step", "gpu7"));
  write("e", lost_gpu("gpu2", "0000:3b:00"));
  write("f", lost_gpu("gpu2", "0000:3B:00"));
  write("g", lost_gpu("gpu3", "0000:3b:00"));
  EXPECT_THAT(suspects(), ElementsAre("gpu2/ 2", "gpu2/0000:3b:00 2", "gpu7/ 3"));
  EXPECT_THAT(to_text(run()), HasSubstr("2  GPU 0000:3b:00 on gpu2: 1 fault, 2 hardware errors"));
}

TEST(TriageHardware, NamesARecordedRanksGpuAsItsNodeDoes) {
  for (const auto& [visible, gpu] : {std::pair("", "1"), {"2,3", "3"}, {"GPU-1f", "GPU-1f"}}) {
    Process process{.id = {"gpu7"}, .state = State::aborted, .messages = {{"CUDA error: out of memory"}}};
    process.activity.emplace();
    process.memory = Memory{.live = {{.location = Location::device, .device = 1}}};
    if (*visible) process.facts.set("env.CUDA_VISIBLE_DEVICES", visible);
    EXPECT_THAT(hardware_of(diagnose({.processes = {process}}, catalogue())),
                ElementsAre(Hardware{"gpu7"}, Hardware{"gpu7", gpu}));
  }
}

TEST_F(Triage, NamesNoNodeThatAppearsByChance) {
  for (int job = 0; job < 36; ++job)
    write(std::to_string(job), crash_in("pack", fmt::format("n{}", job % 12)));
  EXPECT_THAT(suspects(), IsEmpty());
  for (int job = 36; job < 42; ++job) write(std::to_string(job), crash_in("pack", "n3"));
  EXPECT_THAT(suspects(), ElementsAre("n3/ 9"));
}

TEST_F(Triage, JoinsBundlesToTheirTicketsWithoutBlamingAStandIn) {
  for (const std::string host : {"nid001", "nid002", "nid003"}) {
    write(host, crash({"/home/ann/halo(+0x1431)"}, host));
    const std::string command =
        fmt::format("{0}/bin/inquest report -o {1}.zip {1} >/dev/null 2>&1", BUILD_DIR, path(host));
    ASSERT_EQ(std::system(command.c_str()), 0);
  }
  EXPECT_THAT(groups(), ElementsAre(testing::SizeIs(6)));
  EXPECT_THAT(suspects(), IsEmpty());
}

TEST(TriageFormats, KeepHostileTextAsText) {
  const std::string escapes = "\x1b]0;x\a\xc2\x9b\xff\r\nforged";
  const Entry entry{.path = "=1+1,\"" + escapes,
                    .fingerprint = "1-0",
                    .title = "@SUM(A1)" + escapes,
                    .place = "\t-2" + escapes,
                    .hardware = {{"+n" + escapes}}};
  const Queue queue = sort_entries({entry, entry, entry, {.path = "bad", .error = "=" + escapes}});
  for (const std::string& output : {to_text(queue), to_json(queue), to_csv(queue)}) {
    for (const char* bad : {"\x1b", "\a", "\x9b", "\xff", "\r", "\nforged"})
      EXPECT_THAT(output, Not(HasSubstr(bad)));
  }
  for (const char* cell : {R"(,"'=1+1,"")", R"(,"'@SUM)", R"(,"' -2)", R"(,"'+n)"})
    EXPECT_THAT(to_csv(queue), HasSubstr(cell));
  EXPECT_THAT(to_csv(queue), Not(HasSubstr(",\"=")));
}

}  // namespace
}  // namespace inquest
