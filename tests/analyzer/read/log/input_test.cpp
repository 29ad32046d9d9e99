#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>

#include "analyzer/read/input_error.h"
#include "analyzer/read/log/line.h"
#include "analyzer/read/log/sieve.h"
#include "tests/analyzer/read/log/samples.h"
#include "tests/analyzer/scratch_folder.h"

namespace inquest {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

Case read_bytes(const std::string& bytes) {
  const ScratchFolder folder;
  Case job;
  folder.write("job.log", bytes);
  read_log_file(folder.path() + "/job.log", {}, job);
  return job;
}

std::string packed(const std::string& text, int filter, int format = ARCHIVE_FORMAT_RAW) {
  std::string bytes(text.size() + 65536, '\0');
  std::size_t size = 0;
  const std::unique_ptr<archive, decltype(&archive_write_free)> output(archive_write_new(),
                                                                       &archive_write_free);
  const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(archive_entry_new(),
                                                                            &archive_entry_free);
  archive_write_add_filter(output.get(), filter);
  archive_write_set_format(output.get(), format);
  archive_write_open_memory(output.get(), bytes.data(), bytes.size(), &size);
  archive_entry_set_pathname(entry.get(), "job.log");
  archive_entry_set_filetype(entry.get(), AE_IFREG);
  archive_entry_set_size(entry.get(), std::ssize(text));
  archive_write_header(output.get(), entry.get());
  archive_write_data(output.get(), text.data(), text.size());
  archive_write_close(output.get());
  return bytes.substr(0, size);
}

std::string filler(int lines) {
  std::string text;
  for (int step = 0; step < lines; ++step)
    text += fmt::format("step {} residual {}\n", step, 1.0 / (step + 3));
  return text;
}

TEST(Input, OpensCompressedAndWindowsFiles) {
  const auto& [name, log, expected] = samples().at(0);
  std::string utf16 = "\xFF\xFE";
  for (const char byte : log) utf16 += {byte, '\0'};
  for (const std::string& bytes :
       {"\xEF\xBB\xBF" + log, utf16, packed(utf16, ARCHIVE_FILTER_GZIP), packed(log, ARCHIVE_FILTER_XZ),
        packed(log, ARCHIVE_FILTER_BZIP2), packed(log, ARCHIVE_FILTER_ZSTD),
        packed(log, ARCHIVE_FILTER_NONE, ARCHIVE_FORMAT_ZIP),
        packed(log, ARCHIVE_FILTER_GZIP, ARCHIVE_FORMAT_TAR_USTAR),
        "started\n" + std::string(4096, '\0') + log})
    EXPECT_EQ(describe(read_bytes(bytes)), expected) << bytes.substr(0, 4);
  EXPECT_EQ(describe(read_bytes("")), "");
}

TEST(Input, ReadsWhatItCanOfAFileThatEndsEarly) {
  const std::string whole = packed(samples().at(0).log + filler(20'000), ARCHIVE_FILTER_GZIP);
  const Case job = read_bytes(whole.substr(0, whole.size() - 1000));
  EXPECT_EQ(describe(job), samples().at(0).expected);
  EXPECT_THAT(job.warnings, ElementsAre(HasSubstr("only its first part")));
}

TEST(Input, RefusesWhatIsNoLog) {
  const auto refusal = [](const std::string& path, const std::string& cause) {
    Case job;
    EXPECT_THAT([&] { read_log_file(path, {}, job); },
                ThrowsMessage<InputError>(HasSubstr(path + ": " + cause)));
  };
  refusal("/proc/self/exe", "this is a binary file");
  refusal("/dev/zero", "this is a binary file");
  refusal(SOURCE_DIR "/no-such.log", "No such file");
  refusal(SOURCE_DIR, "Is a directory");
}

TEST(LargeLog, IsSkimmedWithoutLosingAnything) {
  const std::string noise = filler(40'000);
  for (const auto& [name, log, expected] : samples())
    EXPECT_EQ(describe(read_text(noise + log + "\n")), expected) << name;

  const Case job =
      read_text(noise + noise + noise + "it  BROKE\n" + std::string(3 << 20, 'x') + " it broke\n",
                {"it BROKE", "it broke"});
  ASSERT_EQ(job.messages.size(), 2);
  EXPECT_EQ(job.messages[0].origin.line, 120'001);
  EXPECT_EQ(job.messages[1].origin.line, 120'002);
}

// A plain file is sieved in blocks, on other threads. Each sample in turn lies across the edge of one.
TEST(LargeLog, GivesTheSameFromAFileAsFromMemory) {
  constexpr std::size_t kEdge = 128 << 10;
  const std::string noise = filler(10'000);
  std::string log = filler(80'000);
  for (const auto& sample : samples()) {
    log += noise.substr(0, (kEdge - (log.size() + sample.log.size() / 2) % kEdge) % kEdge);
    log += '\n' + sample.log + '\n';
  }
  log += std::string(3 * kEdge, 'x') + "\n[last:77777] Signal: Bus error (7)";
  const Case from_file = read_bytes(log);
  const Case from_memory = read_text(log);
  EXPECT_EQ(describe(from_file), describe(from_memory));
  const auto lines_of = [](const Case& job) {
    std::vector<std::uint64_t> lines;
    lines.reserve(job.processes.size());
    for (const Process& process : job.processes) lines.push_back(process.origin.line);
    return lines;
  };
  EXPECT_EQ(lines_of(from_file), lines_of(from_memory));
  EXPECT_THAT(lines_of(from_file), testing::Contains(std::ranges::count(log, '\n') + 1));
}

TEST(LargeLog, SharesEqualStacksAndKeepsFewRepeats) {
  std::string log;
  for (int pid = 10'000; pid < 12'000; ++pid) {
    log += fmt::format(
        "[gpu7:{0}] Signal: Bus error (7)\n[gpu7:{0}] [ 0] ./sim(main+0x1c)[0x55{0}01c]\nretry {0}\n", pid);
  }
  const Case job = read_text(log, {"retry"});
  ASSERT_EQ(job.processes.size(), 2000);
  EXPECT_EQ(job.processes.front().stack, job.processes.back().stack);
  EXPECT_EQ(job.messages.size(), 2);
}

TEST(LargeLog, SaysThatItDroppedEndlessRepeatsAndStillFindsTheError) {
  const Case job = read_text(filler(200'000) + "it broke\n", {"residual", "broke"});
  EXPECT_EQ(job.messages.back().origin.line, 200'001);
  EXPECT_THAT(job.warnings, ElementsAre(HasSubstr("repeats were dropped")));
}

TEST(LargeLog, FindsTheNumberOrTheWordThatMattersInAFloodOfNearMisses) {
  std::string flood;
  for (int step = 0; step < 45'000; ++step) flood += fmt::format("step {} error 0\nstatus 0\n", step);
  const Case job =
      read_text(flood + "status 14\nstep 9 error 0 is fatal\n" + flood, {"status +[1-9]", "error.*[a-z]$"});
  ASSERT_EQ(job.messages.size(), 2);
  EXPECT_EQ(job.messages[0].origin.line, 90'001);
  EXPECT_EQ(job.messages[1].origin.line, 90'002);
  EXPECT_THAT(job.warnings, testing::IsEmpty());
}

TEST(Sieve, FindsEveryLiteralAtEveryAlignmentAndSpacing) {
  const std::vector<std::string> literals = {"UCX", "mca:", ": in ", "a b c d", "out of memory", "9 0x"};
  const auto sieve = logs::Sieve::build(literals, filler(100));
  for (const char* spelling : {"ucx", "mca:", ":  in x", "a  b   c     d", "OUT  of memory", "9      0x"}) {
    for (std::size_t indent = 0; indent < 70; ++indent) {
      for (const std::string& rest : {std::string(), "\n" + filler(5)}) {
        const auto hits = sieve->scan(filler(3) + std::string(indent, '.') + spelling + rest);
        ASSERT_EQ(hits.size(), 2) << spelling << indent;
        EXPECT_EQ(hits[0].index, 3);
      }
    }
  }
}

TEST(Sieve, AgreesWithAPlainSearchOnRandomLines) {
  std::mt19937 random(7);
  const auto word = [&](unsigned least, unsigned most) {
    logs::Line line{std::string(least + (random() % (most - least + 1)), ' ')};
    for (char& byte : line.text) byte = "abcd0    "[random() % 9];
    return line;
  };
  for (int trial = 0; trial < 40; ++trial) {
    logs::Line literal = word(5, 12);
    literal.squeeze();
    if (literal.text.size() < 3) continue;
    std::string text;
    std::vector<std::uint64_t> expected;
    for (std::uint64_t index = 0; index < 500; ++index) {
      logs::Line line = word(0, 40);
      if (index % 7 == 0) line.text.insert(line.text.size() / 2, literal.text);
      text += line.text + '\n';
      line.squeeze();
      if (line.text.find(literal.text) != std::string::npos) expected.push_back(index);
    }
    expected.push_back(500);
    std::vector<std::uint64_t> found;
    for (const auto& hit : logs::Sieve::build({literal.text}, text)->scan(text)) found.push_back(hit.index);
    ASSERT_EQ(found, expected) << literal.text;
  }
}

// The patterns are not compiled when they are added, so what is deduced from their text must agree with RE2.
TEST(LinePatterns, AgreeWithRe2OnRandomPatterns) {
  const std::vector<std::string> parts = {"ab",     "abc",  "B",     "c", " ", "|", "(",   "(?:",   "(?i)",
                                          "(?P<n>", ")",    ")",     "?", "*", "+", "{2}", "{2,1}", "{",
                                          "[ab]",   "[^a]", "[c-a]", "[", "]", "-", "\\d", "\\b",   "\\.",
                                          "\\",     "\\Q",  ".",     "^", "$", "é"};
  std::mt19937 random(5);
  const auto pick = [&](const std::vector<std::string>& from, unsigned most) {
    std::string text;
    for (unsigned count = 1 + random() % most; count > 0; --count) text += from[random() % from.size()];
    return text;
  };
  for (int trial = 0; trial < 20'000; ++trial) {
    const std::string pattern = pick(parts, 7);
    const RE2 reference(pattern, RE2::Quiet);
    LinePatterns patterns;
    if (!reference.ok()) {
      ASSERT_THAT([&] { patterns.add(pattern); }, ThrowsMessage<std::invalid_argument>(reference.error()))
          << pattern;
      continue;
    }
    patterns.add(pattern);
    for (int text_trial = 0; text_trial < 10; ++text_trial) {
      const std::string text = pick({"ab", "abc", "B", "b", "c", "C", " ", "1", ".", "é", "-", "]"}, 6);
      ASSERT_EQ(patterns.matches(text).size() == 1, RE2::PartialMatch(text, reference))
          << pattern << " on " << text;
    }
  }
}

}  // namespace
}  // namespace inquest
