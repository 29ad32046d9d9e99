#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cstring>
#include <functional>
#include <random>
#include <sstream>

#include "analyzer/diagnose/diagnosis.h"
#include "analyzer/read/log/damage/markup.h"
#include "tests/analyzer/read/log/samples.h"

namespace inquest {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Change = std::function<std::string(const std::string&)>;

// "3: text" for each message.
std::vector<std::string> listed(const std::vector<Message>& messages) {
  std::vector<std::string> lines;
  lines.reserve(messages.size());
  for (const Message& message : messages)
    lines.push_back(fmt::format("{}: {}", message.origin.line, message.text));
  return lines;
}

Change each_line(const Change& change) {
  return [=](const std::string& text) {
    std::istringstream lines(text);
    std::string changed;
    for (std::string line; std::getline(lines, line);) changed += change(line) + '\n';
    return changed;
  };
}

Change around(const std::string& before, const std::string& after = "") {
  return [=](const std::string& text) { return before + text + after; };
}

std::string wrapped(std::string line) {
  constexpr std::size_t kWidth = 72;
  for (std::size_t start = 0; line.size() - start > kWidth;) {
    std::size_t gap = line.rfind(' ', start + kWidth);
    if (gap == std::string::npos || gap <= line.find_first_not_of(' ', start))
      gap = line.find(' ', start + kWidth);
    if (gap == std::string::npos) break;
    line.replace(gap, line.find_first_not_of(' ', gap) - gap, "\n");
    start = gap + 1;
  }
  return line;
}

std::string as_html(std::string text) {
  for (const auto& [from, to] :
       {std::pair("&", "&amp;"), {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}, {"'", "&#39;"}})
    RE2::GlobalReplace(&text, from, to);
  return text;
}

std::string verdict_on(const std::string& log) {
  static const Catalogue catalogue = Catalogue::load({SOURCE_DIR "/signatures"});
  Case job;
  read_log_text(log, "job.log", catalogue.line_patterns, job);
  const Diagnosis diagnosis = diagnose(std::move(job), catalogue);
  if (diagnosis.findings.empty()) return diagnosis.fingerprint;
  return fmt::format("{} {} {}", diagnosis.fingerprint, diagnosis.findings[0].signature->id,
                     to_string(diagnosis.findings[0].confidence));
}

TEST(Ticket, GivesTheSameVerdictHoweverItWasSaved) {
  // In the order in which they befall a log. At most one of each row applies.
  const std::vector<std::vector<Change>> stages = {
      {each_line(around("\x1b[1;31m", "\x1b[0m")), each_line(around("2024-03-05T10:00:02.123Z ")),
       each_line(around("[10:00:02] ")), each_line(around("    ")), each_line(wrapped), each_line(wrapped)},
      {around("```console\n", "```\n"), around("Hi,\n\nmy job dies. I get this:\n\n", "\nAny ideas?\n")},
      {each_line(around("> ")), each_line(around(">> ")), each_line(around("> > "))},
      {as_html},
      {each_line(around("", "\r"))},
  };
  std::mt19937 random(3);
  for (const LogSample& sample : samples()) {
    const std::string expected = verdict_on(sample.log);
    for (int trial = 0; trial < 40; ++trial) {
      std::string log = sample.log;
      for (const auto& changes : stages) {
        if (const auto choice = random() % (changes.size() + 1); choice < changes.size())
          log = changes[choice](log);
      }
      const std::string verdict = verdict_on(log);
      EXPECT_EQ(verdict, expected) << log;
      if (verdict != expected) break;
    }
  }
}

// A pattern that keeps matching is retired. One that only keeps being tried has every such line read.
TEST(Ticket, NoSignatureSlowsDownNcclsDebugOutput) {
  const Catalogue catalogue = Catalogue::load({SOURCE_DIR "/signatures"});
  const LinePatterns& patterns = catalogue.line_patterns;
  for (const char* line : {"gpu1:4001:4101 [1] NCCL INFO AllReduce: opCount 1f sendbuff 0x7f10 recvbuff "
                           "0x7f20 count 7 datatype 7 "
                           "op 0 root 0 comm 0x55d0c8 [nranks=8] stream 0x55d1",
                           "gpu1:4001:4101 [1] NCCL INFO Channel 02/0 : 1[1] -> 2[2] via P2P/CUMEM"}) {
    for (LinePatterns::Id id = 0; id < patterns.size(); ++id) {
      if (RE2::PartialMatch(line, patterns.regex(id))) continue;
      for (const std::string& literal : patterns.literals(id))
        EXPECT_EQ(strcasestr(line, literal.c_str()), nullptr)
            << literal << " of " << patterns.regex(id).pattern();
    }
  }
}

TEST(Ticket, LosesMarkdownsEmphasisAndKeepsTheMarksOfPrograms) {
  for (const char* marked :
       {"**#0 main ()**", "**#0 main ()", "#0 main ()**", "`#0 main ()`", "```#0 main ()", "#0 main ()`"})
    EXPECT_EQ(logs::without_markup(marked), "#0 main ()");
  for (const char* plain : {"*** Process received signal ***", "** On entry to DGEMM **", "*****", "```text",
                            "when calling `cublasCreate(handle)`", "`size` is negative"})
    EXPECT_EQ(logs::without_markup(plain), plain);
}

TEST(Ticket, KeepsOutputAndSetsProseAside) {
  const std::vector<std::pair<std::string, bool>> tickets = {
      {"CUDA error: out of memory", true},
      {"I get this error: CUDA error: out of memory", true},
      {"When I run on two nodes it ends with the following message, every time:\nCUDA error: out of memory",
       true},
      {"CUDA error: out of memory. If you need more, please ask your administrator.", true},
      {"a.out: CUDA error: out of memory. I am giving up.", true},
      {"It gave CUDA error: out of memory. This usually means that the card is too small.", true},
      {"Hello from rank 0, I am 1 of 4: CUDA error: out of memory", true},
      {"Here CUDA error: out of memory usually means a leak.", false},
      {"I tried it again.\n\nCUDA error: out of memory\nAny ideas?", true},
      {"Ann wrote: > I ran the small case again on both of the nodes that we have, > and it fails: > "
       "[gpu7:04211] grid.cu:18: allocating the halo gave CUDA error: out of > memory > > Thanks",
       true},
      {"If you see CUDA error: out of memory, use a smaller grid.", false},
      {"If you see this:\n\n```\nCUDA error: out of memory\n```\nuse a smaller grid.", false},
      {"Do you get \"slurmstepd: error: CUDA error: out of memory\" too?", false},
      {"I think that a grid of this size is far too large, and that you will get a\nCUDA error: out of "
       "memory on that card.",
       false},
      {"The message \"CUDA error: out of memory\" usually means a leak.", false},
      {"Subject: Re: CUDA error: out of memory", false},
      {"I don't see CUDA error: out of memory anywhere.", false},
  };
  for (const auto& [text, is_evidence] : tickets) {
    const Case job = read_text(text, {"CUDA error: out of memory"});
    EXPECT_EQ(job.messages.size() + job.processes.size(), is_evidence ? 1 : 0) << text;
    if (!is_evidence) {
      EXPECT_THAT(job.prose, HasSubstr("out of memory")) << text;
    }
  }
}

TEST(Ticket, TakesLabelsOffAndNamesTheWriter) {
  const std::vector<std::pair<std::string, std::string>> labels = {
      {" 12: ", "rank 12"},
      {"[12] ", "rank 12"},
      {"[rank12]: ", "rank 12"},
      {"[1,12]<stderr>:", "rank 12"},
      {"[prterun-gpu7-99@1,12]<stdout>: ", "rank 12"},
      {"nid0004 12: ", "rank 12 on nid0004"},
      {"[gpu7][[20066,1],12]", "rank 12 on gpu7"},
      {"gpu7:4211:4230 [0] ", "on gpu7 pid 4211"},
      {"2024-03-05 10:00:02,123 12: [1709632802.123456] [gpu7:4211 :0]   ", "rank 12 on gpu7 pid 4211"},
  };
  for (const auto& [label, writer] : labels) {
    const Case job = read_text("\n" + label + "it   broke", {"broke"});
    ASSERT_EQ(describe(job), "running " + writer + "\n") << label;
    EXPECT_THAT(listed(job.processes[0].messages), ElementsAre("2: it broke")) << label;
  }
}

TEST(Ticket, MakesOneMessageOfAHelpTextAndPointsToOriginalLines) {
  const std::string rule(74, '-');
  const Case job =
      read_text("> " + rule + "\n> The call has now failed.\n>\n>   Host:  gpu7\n> " + rule + "\n" +
                    "a long line of the application's that has nothing to do with anything\n"
                    "registration of the buffer at address 0x7f3ba4c00000 with length 4096\nwas refused\n"
                    "late\nlate\nlate",
                {"failed. Host: gpu7", "registration .* refused", "^late$"});
  EXPECT_THAT(
      listed(job.messages),
      ElementsAre("2: The call has now failed. Host: gpu7",
                  "7: registration of the buffer at address 0x7f3ba4c00000 with length 4096 was refused",
                  "9: late"));
}

TEST(Ticket, TellsRunsApart) {
  const std::string crash = "srun: error: gpu7: task 0: Segmentation fault\n";
  const std::string kill = "srun: error: gpu7: task 0: Killed\n";
  const std::string two_runs = "crashed rank 0 on gpu7 SIGSEGV\nkilled rank 0 on gpu7 SIGKILL in run 1\n";
  EXPECT_THAT(describe(read_text("$ srun -n 1 ./a\n" + crash + "$ srun -n 1 ./a big\n" + kill)),
              HasSubstr(two_runs));
  EXPECT_THAT(describe(read_text(crash + "\nThen I tried a larger grid:\n" + kill)), HasSubstr(two_runs));
  EXPECT_EQ(read_text(crash + "\nI also found this in dmesg:\nNVRM: Xid 31\n", {"Xid"}).messages.at(0).run,
            0);
}

TEST(Ticket, JoinsRecordsWithoutChangingThem) {
  Case recorded;
  const auto stack = std::make_shared<const Stack>(Stack{{.function = "exchange"}});
  recorded.processes = {{.id = {"gpu7.cluster", 4211, 1},
                         .state = State::crashed,
                         .signal = 7,
                         .stack = stack,
                         .memory = Memory()},
                        {.id = {"gpu7.cluster", 4212, 2}, .state = State::waiting, .memory = Memory()}};
  const std::string before = describe(recorded);
  const Case job = read_text(
      samples().at(0).log +
          "2: it broke\n[gpu7:04200] its daemon broke\n[login:17595] mpirun broke\nSegmentation fault\n",
      {"Failing at", "broke"}, recorded);
  EXPECT_THAT(describe(job), testing::StartsWith(before + "mpi.vendor"));
  EXPECT_THAT(listed(job.processes[0].messages), ElementsAre("4: Failing at address: 0x7f3ba4c00000"));
  EXPECT_THAT(listed(job.processes[1].messages), ElementsAre("17: it broke"));
  EXPECT_THAT(listed(job.messages), ElementsAre("18: its daemon broke", "19: mpirun broke"));
  EXPECT_EQ(job.processes.size(), 2);
  EXPECT_THAT(job.warnings, IsEmpty());
}

}  // namespace
}  // namespace inquest
