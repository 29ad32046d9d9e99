#include <gmock/gmock.h>

#include <map>

#include "analyzer/diagnose/catalogue/syntax.h"
#include "analyzer/diagnose/diagnosis.h"
#include "analyzer/report/json.h"
#include "analyzer/report/text.h"
#include "tests/analyzer/scratch_folder.h"

namespace inquest {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using Texts = std::vector<std::string>;

// The text of each signature by its ID. Its cause is "application" unless the text starts with another.
using Rules = std::map<std::string, std::string>;

Catalogue catalogue_of(const Rules& rules) {
  const ScratchFolder folder;
  for (const auto& [id, text] : rules) {
    std::string file = "id = '" + id + "'\ntitle = 'About {what|it}'\n";
    file += text.starts_with("cause") ? "" : "cause = 'application'\n";
    folder.write(id + ".toml", file + text);
  }
  return Catalogue::load({folder.path()});
}

Process rank(int number, const Texts& messages, const Texts& functions = {}, int run = 0) {
  Process process{.id = {"node01", 100 + number, number}, .run = run, .state = State::crashed};
  for (const std::string& text : messages) process.messages.push_back({text, {}, run});
  Stack stack;
  for (const std::string& function : functions)
    stack.push_back({.function = function, .module = function == "memcpy" ? "libc.so.6" : "halo"});
  process.stack = std::make_shared<Stack>(stack);
  return process;
}

Case with(const std::string& fact, const FactValue& value, Case job = {.processes = {rank(0, {"A"})}}) {
  job.facts.set(fact, value);
  return job;
}

// "id confidence role ranks" for each finding, leaving out likely and cause.
std::string verdict(const Rules& rules, const Case& job) {
  const Catalogue catalogue = catalogue_of(rules);
  EXPECT_THAT(catalogue.problems, ElementsAre());
  const Diagnosis diagnosis = diagnose(job, catalogue);
  std::string text;
  for (const Finding& finding : diagnosis.findings) {
    text += (text.empty() ? "" : ", ") + finding.signature->id;
    if (finding.confidence != Confidence::likely) (text += ' ') += to_string(finding.confidence);
    if (finding.role != Role::cause) (text += ' ') += to_string(finding.role);
    for (const int number : diagnosis.ranks_of(finding.processes)) text += ' ' + std::to_string(number);
  }
  return text;
}

TEST(Matching, ConditionsHoldWithinOneProcess) {
  const Case apart{.processes = {rank(0, {"A"}), rank(1, {"B"})}};
  const Case stack{.processes = {rank(0, {}, {"memcpy", "pack", "send", "main"})}};
  const std::vector<std::tuple<std::string, Case, std::string>> table = {
      {"likely = {lines = ['A', 'B']}", apart, ""},
      {"likely = {line = ['A', 'B']}", apart, "a 0 1"},
      {"likely = {line = 'A', job_line = 'B'}", apart, "a 0"},
      {"likely = {error_about = ['nic', 'port']}",
       {.processes = {rank(0, {"Cannot open NIC"}), rank(1, {"port 1: open failed"}),
                      rank(2, {"NIC 0", "open failed"}), rank(3, {"port 1 residual error 1e-5"})}},
       "a 0 1"},
      {"likely = {lines = ['A', 'B']}", {.processes = {rank(0, {"A"})}, .messages = {{"B"}}}, "a 0"},
      {"likely = {line = 'A', job_line = 'B'}", {.processes = {rank(0, {"A"}), rank(1, {"B"}, {}, 1)}}, ""},
      {"likely = {line = 'A'}", {.processes = {rank(0, {"A"}), rank(1, {"A"}, {}, 1)}}, "a 0"},
      {"likely = {line = 'B'}", {.processes = {rank(0, {"A"})}, .messages = {{"B", {}, 1}}}, "a"},
      {"likely = {line = ['A', 'B']}\nunless = {line = 'B'}", apart, "a 0"},
      {"likely = {line = 'C'}\nunless = {line = 'B'}",
       {.processes = apart.processes, .messages = {{"C"}}},
       ""},
      {"likely = {line = 'A'}\ndoubt = {job_line = 'B'}", apart, "a possible 0"},
      {"likely = {line = 'A'}\ndoubt = [{line = 'B'}, {mpi.gpu_built = false}]", apart, "a 0"},
      {"confirmed = {line = 'A'}\ndoubt = {job_line = 'B'}", apart, "a confirmed 0"},
      {"likely = {stack = ['memcpy', 'main']}", stack, "a 0"},
      {"likely = {stack = ['main', 'memcpy']}", stack, ""},
      {"likely = {top = 'pack'}", stack, "a 0"},
      {"likely = {top = 'send'}", stack, ""},
      {"likely = {line = 'A', mpi.gpu_built = false}", apart, ""},
      {"likely = {line = 'A'}\nunless = {mpi.gpu_built = false}", apart, "a 0"},
      {"likely = {line = 'A'}\nunless = {env.UCX_TLS = '!= rc'}", apart, "a 0"},
      {"likely = {line = 'A'}\nconfirmed = {line = 'A', mpi.gpu_built = false}", with("mpi.gpu_built", false),
       "a confirmed 0"},
      {"likely = {mpi.version = '>= 3.0, < 4.1.3'}", with("mpi.version", "4.1.2rc1"), "a"},
      {"likely = {mpi.version = '>= 3.0, < 4.1.3'}", with("mpi.version", "4.1.10"), ""},
      {"likely = {mpi.version = '4.1'}", with("mpi.version", "4.1.6"), "a"},
      {"likely = {job.ranks = [1, '> 9']}", with("job.ranks", 10), "a"},
      {"likely = {env.UCX_TLS = '~ ^rc,'}", with("env.UCX_TLS", "rc,sm"), "a"},
  };
  for (const auto& [rule, job, expected] : table) EXPECT_EQ(verdict({{"a", rule}}, job), expected) << rule;
}

TEST(Matching, TheFirstCauseRanksFirst) {
  const std::string a = "likely = {line = 'A'}\n";
  const std::string b = "likely = {line = 'B'}\n";
  const std::string network = "cause = 'network'\n";
  const Case apart{.processes = {rank(0, {"A"}), rank(1, {"B"})}};
  const Case b_then_a{.processes = {rank(0, {"B", "A"})}};
  const std::vector<std::tuple<std::string, std::string, Case, std::string>> table = {
      {a + "role = 'symptom'", "possible = {line = 'B'}", apart, "a symptom 0, b possible 1"},
      {a + "role = 'symptom'\npriority = -1", "possible = {line = 'B'}", apart, "b possible 1, a symptom 0"},
      {"confirmed = {line = 'A'}\nrole = 'symptom'\npriority = 9", b, apart, "b 1, a confirmed symptom 0"},
      {"possible = {line = 'A'}\nrole = 'symptom'", "possible = {line = 'B'}", apart,
       "b possible 1, a possible symptom 0"},
      {a + "guess = true", b + "priority = 1", apart, "b 1"},
      {a + "guess = true", b + "role = 'harmless'", apart, "a 0"},
      {a + "guess = true", b + "role = 'harmless'", {.processes = {rank(0, {"A B"})}}, ""},
      {a + "guess = true", b + "priority = -1", apart, "a 0, b 1"},
      {a + "guess = true", b, {.processes = {rank(0, {"Warning: A"})}}, ""},
      {a + "guess = true", b, {.processes = {rank(0, {"#3 abort () from libA.so"})}}, ""},
      {a + "priority = 9", "confirmed = {line = 'B'}", apart, "b confirmed 1, a 0"},
      {a, b + "priority = 1", apart, "b 1, a 0"},
      {a, "likely = {line = 'B', job_line = 'A'}", apart, "b 1, a 0"},
      {a + "role = 'harmless'", b, apart, "b 1"},
      {a, network + b, b_then_a, "b 0, a fallout 0"},
      {a, network + "possible = {line = 'B'}", b_then_a, "a 0, b possible 0"},
      {a, network + b, {.processes = {rank(0, {"B", "A"}), rank(1, {"A", "B"})}}, "a 1, b 0"},
      {a + "supersedes = ['b']", network + b, b_then_a, "a 0"},
      {"possible = {line = 'A'}\nsupersedes = ['b']", b, apart, "b 1, a possible 0"},
      {a + "supersedes = ['a', 'b']", b + "supersedes = ['a']", apart, "a 0"},
  };
  for (const auto& [first, second, job, expected] : table) {
    EXPECT_EQ(verdict({{"a", first}, {"b", second}}, job), expected) << first << '\n' << second;
  }
}

Texts fixes_for(const std::string& rule, const Case& job) {
  const Catalogue catalogue = catalogue_of({{"a", rule}});
  const Diagnosis diagnosis = diagnose(job, catalogue);
  Texts fixes;
  for (const Fix& fix : diagnosis.findings.at(0).fixes)
    fixes.push_back((fix.tried ? "tried " : "") + fix.text + ' ' + fix.command);
  return fixes;
}

TEST(Advice, FixesThatApplyComeFirstAndTriedOnesLast) {
  Case job = with("mpi.vendor", "openmpi");
  job.commands = {{"mpirun", "--mca", "pml", "ucx", "./a"}, {"N=a b", "mpirun", "-n", "2", "./a"}};
  const std::string rule = R"(likely = {line = 'A'}
    fix = [{text = '1', mca = {pml = 'ucx'}}, {text = '2', when = {mpi.version = '< 5'}},
           {text = '3', when = {mpi.vendor = 'mpich'}}, {text = '4', env = {B = '1'}},
           {text = '5', command = 'mpirun -gpu {job.args}; {job.command}'}])";
  EXPECT_THAT(
      fixes_for(rule, job),
      ElementsAre("4 N='a b' mpirun -x B=1 -n 2 ./a", "5 mpirun -gpu -n 2 ./a; N='a b' mpirun -n 2 ./a",
                  "If the MPI's version is below 5: 2 ", "tried 1 N='a b' mpirun --mca pml ucx -n 2 ./a"));
}

TEST(Advice, AFixChangesTheLaunchThatFailed) {
  Case job = with("mpi.vendor", "openmpi");
  job.processes.resize(2, {.state = State::crashed});
  job.commands = {{"mpirun", "-n", "2", "./a"}, {"mpirun", "-n", "1", "./a"}};
  EXPECT_THAT(fixes_for("likely = {line = 'A'}\nfix = {text = '1', env = {B = '1'}}", job),
              ElementsAre("1 mpirun -x B=1 -n 2 ./a"));
}

TEST(Advice, QuestionsNameTheJobsOwnCommand) {
  Case job = with("job.program", "./a b");
  job.commands = {{"mpirun", "--bind-to", "core", "-np", "2", "./a b", "in"}};
  const Catalogue catalogue = catalogue_of({{"a", R"(possible = {line = 'A'}
    ask = [{text = '1', tool = ['valgrind']}, {text = '2', command = 'srun {job.tasks}'}])"}});
  Texts commands;
  for (const Question& question : diagnose(job, catalogue).ask_for) commands.push_back(question.command);
  EXPECT_THAT(commands, testing::IsSupersetOf({"mpirun --bind-to core -np 2 valgrind './a b' in",
                                               "srun -n 2 './a b' in", "ldd './a b' | grep -i mpi"}));
}

TEST(Advice, WhatALogSaysCannotRunInACommand) {
  const std::string rule = R"(likely = {line = 'no (?P<what>.*)'}
    fix = [{text = '1', command = 'ls {what} ${HOME} {host}'}, {text = '2', command = "sh -c 'ls {what|FILE}'"},
           {text = '3', command = 'echo "{what}"'}, {text = '4', env = {A = '{what}'}}])";
  EXPECT_THAT(fixes_for(rule, {.processes = {rank(0, {"no x;$(id)"})}}),
              ElementsAre("1 ls 'x;$(id)' ${HOME} node01", "2 sh -c 'ls FILE'", R"(3 echo "UNKNOWN")",
                          "4 A='x;$(id)' mpirun ./your_program"));
}

TEST(Advice, NoOutputPassesOnControlCharacters) {
  const Catalogue catalogue = catalogue_of({{"a", "likely = {line = 'no (?P<what>.*)'}"}});
  const std::string hostile = "\x1b]0;x\a\r\u009b\u202e\xff";
  const Diagnosis diagnosis =
      diagnose({.processes = {rank(0, {"no " + hostile}, {hostile})}, .warnings = {hostile}}, catalogue);
  for (const std::string& output : {to_text(diagnosis, Detail::full), to_json(diagnosis)}) {
    for (const char* part : {"\x1b", "\a", "\r", "\u009b", "\u202e", "\xff"})
      EXPECT_THAT(output, Not(HasSubstr(part)));
  }
}

TEST(Advice, ProseFindsRelatedSignaturesAndTheirQuestionsButNoFinding) {
  const Catalogue catalogue = Catalogue::load({SOURCE_DIR "/signatures"});
  const Diagnosis diagnosis = diagnose({.prose = "Our solver segfaults inside MPI_Isend once a rank has many "
                                                 "small requests open on GPU buffers. We use Open MPI."},
                                       catalogue);
  EXPECT_TRUE(diagnosis.findings.empty());
  ASSERT_FALSE(diagnosis.related.empty());
  EXPECT_EQ(diagnosis.related[0]->id, "smcuda-fragments-run-out");
  EXPECT_THAT(diagnosis.ask_for, testing::Contains(testing::Field(&Question::text, HasSubstr("requests"))));
  EXPECT_TRUE(diagnose({.prose = "Hello, could you reset my password?"}, catalogue).related.empty());
}

TEST(Advice, BesideAFindingARelatedSignatureAsksNoQuestionOfItsOwn) {
  const Catalogue catalogue = Catalogue::load({SOURCE_DIR "/signatures"});
  const auto asks = testing::Contains(testing::Field(&Question::text, HasSubstr("H H in place of D D")));
  Case job{.prose = "The OSU benchmark on device buffers crashed."};
  EXPECT_THAT(diagnose(job, catalogue).ask_for, asks);

  job.processes = {rank(0, {"Segmentation fault"})};
  const Diagnosis diagnosis = diagnose(job, catalogue);
  EXPECT_THAT(diagnosis.related, testing::Contains(catalogue.find("benchmark-on-device-buffers")));
  EXPECT_THAT(diagnosis.ask_for, Not(asks));
}

TEST(Catalogue, ABrokenFileIsNamedWithItsLineAndTheRestLoad) {
  const std::vector<std::pair<std::string, std::string>> table = {
      {"likely = {line = '('}", "a.toml:4: missing )"},
      {"\nlikely = {fault.locaton = 'host'}", "a.toml:5: there is no fact or key named fault.locaton"},
      {"likely = {mpi.vendor = 'opnmpi'}", "a.toml:4: mpi.vendor cannot be opnmpi"},
      {"likely = {line = []}", "a.toml:4: an empty list"},
      {"likely = {}", "a.toml:4: an empty condition"},
      {"likely = {line = 'A'}\nfixes = 1", "a.toml:5: fixes is not one of the keys"},
      {"likely = {line = 'A'}\n[[fix]]\nwho = 'code'", "a.toml:5: text is missing"},
      {"likely = {line = 'A", "a.toml:4: "},
      {"explain = '\xff'", "a.toml:4: "},
  };
  for (const auto& [text, problem] : table) {
    const Catalogue catalogue = catalogue_of({{"a", text}, {"b", "likely = {line = 'B'}"}});
    EXPECT_THAT(catalogue.problems, ElementsAre(HasSubstr(problem)));
    EXPECT_EQ(catalogue.signatures.size(), 1);
  }
}

TEST(Catalogue, ASiteFileFromWindowsReplacesABuiltInOne) {
  const ScratchFolder site;
  site.write(
      "a.toml",
      "\xef\xbb\xbfid = 'null-pointer'\r\naliases = ['old']\r\ncause = 'application'\r\ntitle = 'Ours'\r\n"
      "explain = '''\r\nOne\r\ntwo'''\r\nlikely = {line = 'A'}\r\n");
  const Catalogue catalogue = Catalogue::load({SOURCE_DIR "/signatures", site.path()});
  ASSERT_NE(catalogue.find("old"), nullptr);
  EXPECT_EQ(catalogue.find("null-pointer")->explain, "One\ntwo");
}

TEST(Preparsed, KnowsAFileOnlyAsItWasAndIsIgnoredWhenDamaged) {
  const ScratchFolder folder;
  const std::string toml = "\nid = 'a'\npriority = -3\n";
  folder.write("a.toml", toml);
  folder.write("broken.toml", "id = ");
  const std::vector<std::filesystem::path> files = {folder.path() + "/broken.toml",
                                                    folder.path() + "/a.toml"};
  const std::string bytes = syntax::Preparsed::make(files);
  const auto priority_in = [&](const std::string& parsed, const std::string& text) -> std::string {
    folder.write("parsed", parsed);
    const syntax::Preparsed known(folder.path() + "/parsed");
    const auto root = known.find(text);
    const auto value = root ? root->get("priority") : std::nullopt;
    return value ? std::to_string(value->number()) + " on line " + std::to_string(value->line()) : "unknown";
  };
  EXPECT_EQ(priority_in(bytes, toml), "-3 on line 3");
  EXPECT_EQ(priority_in(bytes, "\nid = 'a'\npriority = -4\n"), "unknown");
  EXPECT_EQ(priority_in(bytes.substr(0, bytes.size() - 1), toml), "unknown");
  EXPECT_EQ(priority_in(bytes.substr(0, bytes.size() - 1) + 'x', toml), "unknown");
  EXPECT_EQ(priority_in("", toml), "unknown");
}

TEST(LinePatterns, FindWhatTheirExpressionsDoWhicheverWordsAreOptional) {
  LinePatterns patterns;
  for (const char* pattern : {"alpha.*beta", "alpha.*beta|gamma", "gamma|alpha.*beta", "(alpha.*beta)?gamma",
                              "(alpha.*beta)*gamma.*", "(alpha.*beta)+.*gamma", "(alpha|x).*(beta|gamma)",
                              "(alpha.*beta|gamma.*beta).*alpha", "(?i)ALPHA (beta|gamma)? ?alpha",
                              "(ALPHA|[Aa]lpha|beta) (BETA|beta)"})
    patterns.add(pattern);
  const Texts words = {"", "alpha ", "beta ", "gamma ", "x "};
  for (std::size_t choice = 0; choice < 125; ++choice) {
    const std::string text = words[choice % 5] + words[choice / 5 % 5] + words[choice / 25];
    std::vector<LinePatterns::Id> expected;
    for (LinePatterns::Id id = 0; id < patterns.size(); ++id) {
      if (RE2::PartialMatch(text, patterns.regex(id))) expected.push_back(id);
    }
    EXPECT_EQ(patterns.matches(text), expected) << text;
  }
}

TEST(LinePatterns, AMeasuredErrorIsNoCodeAndNoFailure) {
  LinePatterns patterns;
  patterns.add(R"(CUDA error[ :=]+35\b)");
  patterns.add("gpu", LinePatterns::Kind::topic);
  for (const char* text : {"max CUDA error: 35.2", "CUDA error = 35.0D-07 at step 4",
                           "L2 error: 1e-3 on GPU 0", "GPU error: .5, CUDA error: 35.1"})
    EXPECT_THAT(patterns.matches(text), testing::IsEmpty()) << text;
  for (const char* text :
       {"CUDA error 35.", "CUDA error: 35. Giving up", "GPU error: 4.00 GiB were asked for",
        "GPU fatal error: 0.5 is too small", "GPU error: 10.0.0.1 is down",
        "rounding error 0.1, then CUDA error 35", "GPU error: 0.1, so the check failed"})
    EXPECT_THAT(patterns.matches(text), testing::SizeIs(1)) << text;
}

}  // namespace
}  // namespace inquest
