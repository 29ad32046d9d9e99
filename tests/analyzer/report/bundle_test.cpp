#include "analyzer/read/bundle/bundle.h"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analyzer/read/input_error.h"
#include "analyzer/read/inputs.h"
#include "analyzer/report/html.h"
#include "analyzer/report/json.h"
#include "analyzer/report/markdown.h"
#include "analyzer/report/text.h"
#include "analyzer/report/zip.h"
#include "collector/store/record_file.h"
#include "tests/analyzer/scratch_folder.h"
#include "tests/contents.h"

namespace inquest {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr store::Integer kDevice = 0x7f0000000000;

// Each rank has faulted in MPI, on a device buffer.
store::Record node_record(const std::string& host, int first_rank, int ranks,
                          const std::string& function = "exchange") {
  const std::string program = "/lustre/wombat/zoequill/halo";
  const std::string library = "/home/zoequill/openmpi-4.1.6/lib/libmpi.so.40";
  store::Record record{
      .nodes = {{1, host, "run-1", {"mpirun", program, "--token", "sesame42"}, "Linux", "death", 0, 0, 0, 1}},
      .probes = {{1, "ompi_info", "ompi_info", "ok", 0,
                  "ompi:version:full:4.1.6\nconfig:user:zoequill\n"
                  "mca:mpi:base:param:mpi_built_with_cuda_support:value:false\n"},
                 {1, "nvidia-smi", "nvidia-smi -q", "ok", 0, "Serial Number : 1650987654321\n"},
                 {1, "kernel log", "", "ok", 0,
                  "[ 1.0] NVRM: Xid (PCI:0): 31, pid=7, name=bilby, channel 1\n"}},
      .programs = {{.id = 1, .command = {program, "--token", "sesame42"}, .mpi_library = library}},
      .variables = {{1, "SLURM_JOB_ACCOUNT", "numbat9"},
                    {2, "OMPI_MCA_orte_hnp_uri", "1.0;tcp://10.9.8.7:5000"}},
      .regions = {{1, 4096, "r-xp", library}, {2, 4096, "rw-s", "/dev/shm/vader_segment." + host + ".0"}},
      .modules = {{1, program, "ab12"}, {2, library, "cd34"}},
      .frames = {{1, 0, 2, 16, "PMPI_Send"}, {1, 1, 1, 32, function, "/lustre/wombat/halo.cu", 41}}};
  for (int id = 1; id <= ranks; ++id) {
    record.processes.push_back({.id = id,
                                .node = 1,
                                .pid = 100 + id,
                                .rank = first_rank + id - 1,
                                .program = 1,
                                .variables = {1, 2},
                                .fate = "signal",
                                .signal = 11,
                                .signal_code = 2,
                                .fault_address = kDevice + 1024,
                                .mpi_phase = "running",
                                .cuda_started = 1});
    record.memory_maps.push_back({id, {1, 2}, {4096, 0}});
    record.threads.push_back({id, 100 + id, "halo", 1, 1});
    record.calls.push_back({id, id, 100 + id, "MPI_Send", "in_call", 1, "MPI_COMM_WORLD", {}, 2});
    record.buffers.push_back({id, 0, kDevice, 1024, "MPI_FLOAT", 4096, kDevice, 4096, 0, 7});
    record.allocations.push_back({id, kDevice, 8192, "device", 0, "cuMemAlloc", 1, 1});
  }
  return record;
}

const std::string kMail =
    "From: Zoe Quill <zoequill@wombat.example.edu>\n\nIt dies in /lustre/wombat, with API_KEY=sesame42.\n"
    "> zoequill@quokka01:~$ srun -A numbat9 ./halo\n"
    "> [quokka01:4711] Read -1, expected 4096, errno = 14\n"
    "> [quokka01:4711] *** Process received signal ***\n"
    "> [quokka01:4711] Signal: Segmentation fault (11)\n"
    "> [quokka01:4711] [ 0] /home/zoequill/halo(exchange+0x10)[0x401000]\n";

class Bundle : public testing::Test {
 protected:
  static const Catalogue& catalogue() {
    static const Catalogue loaded = Catalogue::load({SOURCE_DIR "/signatures"});
    return loaded;
  }

  void SetUp() override {
    folder.write("case/quokka01.sqlite", store::serialize(node_record("quokka01", 0, 2)));
    folder.write("case/quokka02.sqlite", store::serialize(node_record("quokka02", 2, 2)));
    folder.write("zoequill.eml", kMail);
  }

  [[nodiscard]] std::string path(const std::string& name) const { return folder.path() + '/' + name; }

  [[nodiscard]] Diagnosis diagnosis_of(const std::string& name) const {
    return diagnose(read_inputs({path(name)}, catalogue().line_patterns), catalogue());
  }

  // Also writes it to out.zip.
  Report report_of(const std::string& name, Audience audience = Audience::everyone) {
    Report report =
        make_report(gather_inputs({path(name)}, catalogue().line_patterns), catalogue(), audience);
    folder.write("out.zip", to_zip(report));
    return report;
  }

  void expect_round_trip(const std::string& name) {
    const Diagnosis original = diagnosis_of(name);
    const Report report = report_of(name);
    const Diagnosis copy = diagnosis_of("out.zip");
    ASSERT_FALSE(original.findings.empty()) << name;
    EXPECT_EQ(copy.fingerprint, original.fingerprint) << name;
    EXPECT_EQ(copy.findings.at(0).confidence, original.findings[0].confidence) << name;
    EXPECT_EQ(copy.findings.at(0).processes.size(), original.findings[0].processes.size()) << name;
    EXPECT_EQ(to_json(copy), to_json(report.diagnosis)) << name;
  }

  // The exit status, and both streams.
  [[nodiscard]] std::pair<int, std::string> shell(const std::string& command) const {
    const int status = std::system(
        fmt::format("cd {}; PATH=" BUILD_DIR "/bin:$PATH; ({}) >said 2>&1", folder.path(), command).c_str());
    return {WEXITSTATUS(status), contents(path("said"))};
  }

  ScratchFolder folder;
};

TEST_F(Bundle, GivesTheSameDiagnosis) {
  expect_round_trip("case");
  EXPECT_EQ(diagnosis_of("out.zip").findings.at(0).signature->cause, "device-buffer");
  EXPECT_EQ(read_bundle(path("out.zip")).record.frames.size(), 2);
  expect_round_trip("zoequill.eml");
}

TEST_F(Bundle, HoldsNothingThatWasPlanted) {
  for (const char* input : {"case", "zoequill.eml"}) {
    for (const Audience audience : {Audience::everyone, Audience::site}) {
      report_of(input, audience);
      const auto [status, bytes] =
          shell("cmake -E tar xvf out.zip && cat out.zip inquest-report/* && rm -r inquest-report");
      ASSERT_EQ(status, 0);
      EXPECT_EQ(bytes.find("sesame42"), std::string::npos) << input;
      EXPECT_EQ(bytes.find("quokka01") != std::string::npos, audience == Audience::site) << input;
      if (audience == Audience::site) continue;
      for (const char* planted : {"zoequill", "Quill", "wombat", "quokka", "numbat", "bilby", "10.9.8.7",
                                  "1650987654321", "inquest-test-"})
        EXPECT_EQ(bytes.find(planted), std::string::npos) << planted << " in " << input;
    }
  }
}

TEST_F(Bundle, ThinsALargeJob) {
  store::Record large = node_record("quokka01", 0, 300);
  large.regions.push_back({3, 8192, "---p", ""});
  large.regions.push_back({4, 4096, "rw-p", "[stack]"});
  large.memory_maps.back() = {300, {1, 2, 3, 4}, {4096, 0, kDevice - 12288, 1 << 20}};
  folder.write("large.sqlite", store::serialize(large));
  expect_round_trip("large.sqlite");
  const store::Record record = read_bundle(path("out.zip")).record;
  EXPECT_EQ(record.processes.size(), 300);
  EXPECT_EQ(record.allocations.size(), 300);
  EXPECT_EQ(record.regions.size(), 3);
  EXPECT_THAT(record.memory_maps[3].gaps, testing::ElementsAre(4096, 0));
  EXPECT_THAT(record.memory_maps[4].gaps, testing::IsEmpty());
  EXPECT_THAT(record.memory_maps.back().gaps, testing::ElementsAre(kDevice));
}

TEST_F(Bundle, CallsNothingUnmappedBeyondAMissingRegion) {
  store::Record record = node_record("quokka01", 0, 2);
  record.allocations.clear();
  record.memory_maps[1].regions[1] = 99;
  folder.write("holed.sqlite", store::serialize(record));
  const Diagnosis diagnosis = diagnose(read_inputs({path("holed.sqlite")}, {}), catalogue());
  EXPECT_EQ(to_string(diagnosis.job.processes[0].facts.find("fault.location")->value), "unmapped");
  EXPECT_EQ(diagnosis.job.processes[1].facts.find("fault.location"), nullptr);
}

TEST_F(Bundle, NamesEachProcesssOwnFileBesideDamagedAndRepeatedOnes) {
  for (int node = 10; node < 22; ++node) {
    const std::string host = "quokka" + std::to_string(node == 20 ? 19 : node);
    folder.write("many/" + std::to_string(node) + ".sqlite", store::serialize(node_record(host, node, 1)));
  }
  ASSERT_EQ(shell("sqlite3 many/11.sqlite \"UPDATE memory_map SET gaps = '[1,,2]'\"").first, 0);
  const Case job = read_inputs({path("many")}, {});
  EXPECT_THAT(job.warnings,
              testing::ElementsAre(HasSubstr("11.sqlite: the record is damaged: a list is not")));
  ASSERT_EQ(job.processes.size(), 10);
  for (const Process& process : job.processes) {
    EXPECT_EQ(job.sources.at(process.origin.source.value_or(99)),
              path("many/" + process.id.host.substr(6) + ".sqlite"));
  }
}

TEST_F(Bundle, KeepsTheCrashInTheMiddleOfALongLog) {
  std::string steps;
  while (steps.size() < 3 << 20) steps += std::string(999, '.') + '\n';
  folder.write("long.log", steps + kMail + steps);
  const Material material = gather_inputs({path("long.log")}, catalogue().line_patterns);
  EXPECT_NE(material.logs.at(0).text.find(kMail), std::string::npos);
  EXPECT_LT(material.logs.at(0).text.size(), 5 << 20);
}

TEST_F(Bundle, AnswersTheMaintainer) {
  const Report report = report_of("case");
  for (const char* part :
       {"| MPI | ` Open MPI 4.1.6, /home/user1/openmpi-4.1.6/lib/libmpi.so.40 ` |", "not built with CUDA",
        "` mpirun /lustre/dir1/user1/halo --token secret1 `", "#1   exchange at halo.cu:41 (halo+0x20)"}) {
    EXPECT_THAT(to_markdown(report), HasSubstr(part));
  }
  for (const char* part :
       {R"(class="message" style="left:0.00%;width:50.00%")", R"(class="beyond" style="left:12.50%)",
        R"(<span>host2</span><i class="crashed" title="rank 2: crashed with SIGSEGV">2</i>)"}) {
    EXPECT_THAT(to_html(report), HasSubstr(part));
  }
}

TEST_F(Bundle, HostileTextStaysText) {
  const std::string hostile = "\"><script>x</script>\x1b]0;t\a\n```\n</details>[a](b) @all |\xe2\x80\xae\xff";
  store::Record record = node_record(hostile, 0, 1, hostile);
  record.nodes[0].system = "<b>*a*\n@all #1|";
  record.nodes[0].command.emplace_back("$(reboot)");
  record.modules[0].problem = record.programs[0].limits = record.probes[1].name = hostile;
  for (int count = 0; count < 20; ++count)
    record.probes.push_back({1, "long", "", "ok", 0, std::string(9000, '.')});
  folder.write("hostile.sqlite", store::serialize(record));
  const Report report = report_of("hostile.sqlite", Audience::site);
  const std::string markdown = to_markdown(report);
  for (const std::string& text :
       {markdown, to_html(report), to_json(report.diagnosis), to_text(report.diagnosis, Detail::full)}) {
    for (const char* control : {"\x1b", "\a", "\xe2\x80\xae", "\xff"})
      EXPECT_THAT(text, Not(HasSubstr(control)));
    EXPECT_THAT(text, Not(HasSubstr(" $(reboot)")));
  }
  EXPECT_THAT(to_html(report), Not(HasSubstr("<script")));
  EXPECT_THAT(markdown, HasSubstr(R"(| System | \<b\>\*a\* @&#8203;all \#&#8203;1\| |)"));
  EXPECT_THAT(markdown, HasSubstr("</summary>\n\n````text\n\"><script>"));
  EXPECT_THAT(markdown, HasSubstr("parts did not fit"));
  EXPECT_LE(markdown.size(), kLongestMarkdown);
}

TEST_F(Bundle, ABrowserShowsThePageAndRunsNothing) {
  if (shell("command -v chromium").first != 0) GTEST_SKIP() << "Chromium is not installed";
  const std::string hostile = "\"><img src=x><script>document.body.remove()</script>";
  folder.write("hostile.sqlite", store::serialize(node_record(hostile, 0, 2, hostile)));
  folder.write("page.html", to_html(report_of("hostile.sqlite", Audience::site)));
  const auto [status, page] = shell(fmt::format(
      "timeout 60 chromium --headless {} --disable-gpu --no-first-run --disable-background-networking "
      "--disable-component-update --user-data-dir=profile --dump-dom page.html 2>/dev/null",
      geteuid() == 0 ? "--no-sandbox" : ""));
  ASSERT_EQ(status, 0);
  EXPECT_THAT(page, HasSubstr("<b>\"&gt;&lt;img src=x&gt;&lt;script&gt;document.body.remove()"));
  EXPECT_THAT(page, HasSubstr("</footer>"));
  for (const char* element : {"<img", "<script", "<link", "<a "}) EXPECT_THAT(page, Not(HasSubstr(element)));
}

TEST_F(Bundle, RefusesADamagedOrSwollenOne) {
  const std::string whole = to_zip(report_of("zoequill.eml"));
  std::string flipped = whole;
  flipped[flipped.find("inquest-report/output-1.log") + 120] ^= 1;
  Report large = report_of("zoequill.eml");
  large.material.logs.assign(3, {"a.log", std::string(400'000, '.')});
  const std::vector<std::pair<std::string, std::string>> table = {
      {whole.substr(0, whole.size() / 2), "cut off"},
      {flipped, "damaged"},
      {to_zip(large), "limit of 1 MiB"}};
  for (const auto& [bytes, cause] : table) {
    folder.write("bad.zip", bytes);
    EXPECT_THAT([&] { read_bundle(path("bad.zip"), 1 << 20); },
                testing::ThrowsMessage<InputError>(HasSubstr(cause)));
  }
}

TEST_F(Bundle, CommandLine) {
  const std::vector<std::tuple<std::string, int, std::string>> steps = {
      {"inquest report case", 0, "quokka02 -> host2"},
      {"inquest analyze inquest-report.zip", 0, "Ranks 0-3 crashed"},
      {"inquest report case", 2, "inquest-report.zip: the file exists"},
      {"inquest report --force --audience site case", 0, "with names kept: 1 secret replaced"},
      {"inquest report -o missing/a.zip case", 2, "missing/a.zip: No such file"},
      {"trap '' XFSZ; ulimit -f 2; inquest report -o a.zip case || ! ls -a | grep -e a.zip -e .inquest-", 0,
       "too large"},
      {"inquest analyze --format markdown - < zoequill.eml", 0, "[host1:4711] Read -1"},
      {"inquest analyze --audience public case", 2, "only markdown and html"}};
  for (const auto& [command, status, part] : steps)
    EXPECT_THAT(shell(command), testing::Pair(status, HasSubstr(part))) << command;
}

}  // namespace
}  // namespace inquest
