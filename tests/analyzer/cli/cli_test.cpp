#include <gmock/gmock.h>
#include <sys/wait.h>

#include <cstdio>

#include "tests/analyzer/scratch_folder.h"

namespace inquest {
namespace {

struct Step {
  std::string command;
  int status;
  std::string output;  // a part of what it prints, on either stream
};

// Runs the steps in turn in a new folder, which holds a site's signature and a log that it matches.
void run(const std::vector<Step>& steps) {
  const ScratchFolder folder;
  folder.write("job.log", "step 1\nERROR: licence server 12 at /srv/a (b) refused\n");
  folder.write("site/licence.toml",
               "id = 'licence'\ncause = 'launcher'\ntitle = 'No {prodcut|licence}'\nlikely = {line = "
               "'licence server'}\n"
               "fix = {text = 'Ask for one.', env = {LM_SERVER = 'a'}}\n");
  for (const Step& step : steps) {
    const std::string script = "exec 2>&1; unset INQUEST_SIGNATURES; PATH=" BUILD_DIR "/bin:" BUILD_DIR
                               "/tests/bin:$PATH; cd " +
                               folder.path() + "; " + step.command;
    std::FILE* pipe = popen(script.c_str(), "r");
    ASSERT_NE(pipe, nullptr);
    std::string output;
    for (int letter = 0; (letter = std::fgetc(pipe)) != EOF;) output += static_cast<char>(letter);
    const int status = pclose(pipe);
    EXPECT_EQ(WEXITSTATUS(status), step.status) << step.command << '\n' << output;
    EXPECT_THAT(output, testing::HasSubstr(step.output)) << step.command;
  }
}

TEST(Cli, Analyze) {
  run({
      {"head -1 job.log | inquest analyze -", 0, "No known failure fits"},
      {"inquest analyze job.log", 0, "an error that no signature knows"},
      {"inquest analyze missing.log", 2, "missing.log: No such file"},
      {"inquest analyze --format yaml job.log", 2, "yaml"},
      {"echo 'id = [' > site/bad.toml; INQUEST_SIGNATURES=site inquest analyze job.log", 0,
       "site/bad.toml:1: "},
      {"INQUEST_SIGNATURES=none:site inquest analyze --format json - < job.log", 0,
       R"("signature": "licence")"},
  });
}

TEST(Cli, MeetsANewcomersMistakes) {
  run({
      {"inquest", 2, "Diagnose one job"},
      {"inquest mpirun -np 2 ./app", 2, "mpirun is none of these commands.\nTo run a job"},
      {"inquest signatures", 2, "Find signatures by words"},
      {"inquest analyze < job.log", 0, "an error that no signature knows"},
      {"inquest analyze < /dev/null", 2, "INPUT or --job"},
      {"inquest analyze 48211", 2, "write --job 48211"},
      {"touch empty; inquest analyze empty", 0, "empty is empty"},
      {"inquest analyze job.log > /dev/full", 2, "No space left"},
      {"inquest report -o a.html job.log", 2, "a bundle is a zip file"},
      {"inquest run 'ls -l'", 127, "separate words"},
      {"inquest run job.log", 127, "write ./job.log"},
      {"inquest run -- A=b printenv A", 0, "b\n"},
      {"inquest run --hang-timeout 5m printenv INQUEST_HANG_TIMEOUT", 0, "300"},
      {"INQUEST_HANG_TIMEOUT=10:00 inquest run true", 125, "10:00 is no time"},
      {"inquest doctor --gpus 0 mpirun", 2, "0 is no number above zero"},
  });
}

TEST(Cli, KeepsJobsApartAndRanksTogether) {
  run({
      {"ulimit -c 0; for c in a b; do inquest run -o spool/7/$c sh -c 'kill -SEGV $$'; done", 139,
       "Case: spool/7/b/"},
      {"inquest analyze spool/7/*", 2, "another job than spool/7/a"},
      {"inquest analyze spool/7/a ./spool/7/a/", 0, "SIGSEGV"},
      {"inquest triage spool/7/*", 0, "2 jobs in"},
      {"rm spool/7/a/output.log; inquest triage --format csv spool/7/a", 0, R"("spool/7/a")"},
      {"inquest triage spool", 0, "2 jobs in"},
      {"ulimit -c 0; for rank in 0 1; do PMI_SIZE=2 inquest run -o ranks sh -c 'kill -SEGV $$' < /dev/null; "
       "done; ls ranks | wc -l",
       0, "\n2\n"},
  });
}

TEST(Cli, TakesTheSitesSettingsOutsideAJob) {
  run({
      {"mkdir -p bin etc lib libexec/inquest; cp \"$(command -v inquest)\" bin; touch lib/libinquest.so; "
       "cp " SOURCE_DIR "/site/task-prolog libexec/inquest; echo INQUEST_SIGNATURES=site > etc/inquest.conf; "
       "bin/inquest signatures list",
       0, "licence  launcher"},
      {"LD_PRELOAD=/a/libinquest-check.so libexec/inquest/task-prolog 2> /dev/null | head -1", 0,
       "export INQUEST_SIGNATURES"},
  });
}

TEST(Cli, Signatures) {
  run({
      {"inquest signatures list --cause library-bug", 0, "smcuda-fragments-run-out"},
      {"INQUEST_SIGNATURES=site inquest signatures show licence", 0, "a message matches /licence server/"},
      {"INQUEST_SIGNATURES=site inquest signatures show --format json licence", 0,
       R"("command": "LM_SERVER=a mpirun)"},
      {"inquest signatures search --limit 1 many small requests MPI_Isend", 0, "smcuda-fragments-run-out"},
      {"inquest signatures facts", 0, "mpi.gpu_built"},
      {"inquest signatures test null-pointer", 0, " 0 failed"},
      {"inquest signatures test no-such-thing", 2, "no signature is named no-such-thing"},
      {"inquest signatures test site", 1, "0 passed, 6 failed"},
      {"inquest signatures new ours --from job.log -o drafts && cat drafts/ours.toml", 0,
       R"(licence server \d+ at \S+ \(b\))"},
      {"inquest signatures new blank --cause none -o drafts && inquest signatures test drafts", 0,
       "4 passed, 0 failed"},
      {"inquest signatures new ours -o drafts", 2, "drafts/ours.toml: File exists"},
      {"inquest signatures new ../ours", 2, "an ID is"},
  });
}

TEST(Cli, Score) {
  run({
      {"inquest score .", 2, "case.json"},
      {R"(mkdir a b; cp job.log a/log.txt; cp job.log b/log.txt
          echo '{"cause": "network", "also_ok": ["launcher"], "fix_any": ["LM_SERVER"]}' > a/case.json
          echo '{"cause": "none", "functions": ["main"]}' > b/case.json
          INQUEST_SIGNATURES=site inquest score -v .)",
       0,
       "./b: sure and wrong: launcher (licence, likely), not none\n"
       "./b: frame not read: main\n"
       "Causes right          50.0%  1 of 2\n"
       "Likely or confirmed  100.0%  2 of 2\n"
       "  of those, right     50.0%  1 of 2\n"
       "Listed frames read     0.0%  0 of 1\n"
       "Known fix offered    100.0%  1 of 1\n"},
      {"echo '{' > b/case.json; inquest score .", 2, "b/case.json: "},
  });
}

TEST(Cli, NamesFramesOnlyFromTheBinaryThatRan) {
  run({
      {"cp \"$(command -v traced)\" app; ./app > a.log; inquest analyze --full --exe app a.log", 0,
       "exchange at traced.c:9"},
      {"grep -q '(main+0x' a.log && inquest analyze --full --exe app a.log", 0, "main at traced.c:19"},
      {"sed 's/(main+/(solve+/' a.log | inquest analyze --exe app -", 0, "app has no function solve"},
      {"\"$PWD/app\" | inquest analyze --full --sysroot / -", 0, "main at traced.c:19"},
      {"inquest analyze --sysroot site a.log", 0, "give the file with --exe"},
      {"cp /bin/sh site/app; inquest analyze --exe site/app a.log", 0, "site/app is not the ./app that ran"},
      {R"(sed -E 's/\(main\+0x[0-9a-f]+/(main+0x90000/' a.log | inquest analyze --exe app -)", 0,
       "is not the ./app that ran"},
      {"strip -o site/app app; inquest analyze --exe site/app a.log", 0, "has no line numbers"},
      {"inquest analyze --exe /bin/sh a.log", 0, "/bin/sh was not used"},
      {"inquest analyze --exe job.log a.log", 2, "job.log: "},
  });
}

}  // namespace
}  // namespace inquest
