#include <gmock/gmock.h>

#include "analyzer/report/redact/redactor.h"

namespace inquest {
namespace {

std::string redacted(const std::string& text, Audience audience = Audience::everyone) {
  Redactor redactor(audience);
  redactor.text(text);
  redactor.finish_learning();
  return redactor.text(text);
}

using Table = std::vector<std::pair<std::string, std::string>>;

TEST(Redaction, ReplacesNamesWhereverTheyStand) {
  const Table table = {
      {"zoe_run in /home/zoe/fusion/build/halo.cu:41", "user1_run in /home/user1/dir1/build/halo.cu:41"},
      {"cd tokamak; ls /scratch/tokamak/case7", "cd dir1; ls /scratch/dir1/dir2"},
      {"/vault/openmpi-4.1.6/lib/libmpi.so.40(+0x1)", "/dir1/openmpi-4.1.6/lib/libmpi.so.40(+0x1)"},
      {"“/home/zoe” file:///u/ida x/global/homes/b/bob/a",
       "“/home/user1” file:///u/user2 x/global/homes/b/user3/a"},
      {"/vault/halo[0x401]", "/dir1/halo[0x401]"},
      {"-I/vault/include ~zoe/x.sh", "-I/dir1/include ~user1/x.sh"},
      {"/projects/ast123/a.out uses AST123", "/projects/account1/a.out uses account1"},
      {"[kiwi07.hpc.example.edu:4711] lost kiwi07 and kiwi08", "[host1:4711] lost host1 and host2"},
      {"\x1b[32mzoe@kiwi\x1b[0m:~$ ls", "user1@host1:~$ ls"},
      {"[zoe@kiwi run]$ mpirun --host fig:2,plum:2", "[user1@host1 run]$ mpirun --host host2:2,host3:2"},
      {"SLURM_NODELIST=fig[01-04],plum", "SLURM_NODELIST=host1,host2"},
      {"host1 is not [fig:4711]", "host1 is not [host2:4711]"},
      {"kiwi:71:90 [0] NCCL INFO", "host1:71:90 [0] NCCL INFO"},
      {"-rwxr-x--- 1 zoe astro 8 a.out", "-rwxr-x--- 1 user1 account1 8 a.out"},
      {"zq@cs.quux.ac.uk at QUUX", "mail1@example.org at host1"},
      {"#SBATCH -A ast123", "#SBATCH -A account1"},
      {"From: Zoe Quill <zq@uni.example.edu>\nQuill here",
       "From: Person1 Person2 <mail1@example.org>\nPerson2 here"},
      {"Thanks,\nZoë\n+1 555 010 0199", "Thanks,\nPerson1\nphone1"},
      {"To: HPC Help Desk <a@b.edu>, Li Wei <lw@b.edu>\nLi runs HPC jobs",
       "To: HPC Help Desk <mail1@example.org>, Person1 Person2 <mail2@example.org>\nPerson1 runs HPC jobs"},
      {"Cc: =?UTF-8?Q?J=C3=BCrgen_Wei=C3=9F?= <j@b.edu>\nJürgen says",
       "Cc: Person1 Person2 <mail1@example.org>\nPerson1 says"},
      {"From: 王小明 <w@b.edu>,\n zoe quill <z@b.edu>",
       "From: Person1 <mail1@example.org>,\n Person2 Person3 <mail2@example.org>"},
      {"Dear Quill,\nhttps://quill.github.io", "Dear Person1,\nhttps://Person2.github.io"},
      {"> Best,\n> Zoe Quill\n> Plasma Group\n> 12 Elm Road\n>\n> More",
       "> Best,\n> Person1 Person2\n> signature1\n> signature2\n>\n> More"},
      {"-- \nPlasma Group\nSegmentation fault\nKilled", "-- \nsignature1\nSegmentation fault\nKilled"},
      {"SLURM_JOB_USER=zquill\nAsk zquill, please", "SLURM_JOB_USER=user1\nAsk user1, please"},
      {"jo@kiwi:~$ squeue -u jo", "user1@host1:~$ squeue -u user1"},
      {"/home/at/a.out died at 0x8", "/home/user1/a.out died at 0x8"},
      {"ip_10.1.2.3", "ip_198.18.0.1"},
      {"tcp://10.1.2.3:80 and fd12:3456::7", "tcp://198.18.0.1:80 and 2001:db8::1"},
      {"GPU-1b2c3d4e-aaaa-bbbb-cccc-0123456789ab", "GPU-00000000-0000-0000-0000-000000000001"},
      {"Serial Number : 1650123456789", "Serial Number : serial1"},
      {"ether 0c:42:a1:00:11:22 uid=51234", "ether serial1 uid=user1"},
      {"https://wiki.lab.example.gov/people/page.html", "https://host1/dir1/page.html"},
      {"\xff/home/zoe/\xfe", "\xff/home/user1/dir1"},
  };
  for (const auto& [text, expected] : table) {
    EXPECT_EQ(redacted(text), expected);
    EXPECT_EQ(redacted(expected), expected);
    EXPECT_EQ(redacted(text, Audience::site) == text, text[0] != '\x1b') << text;
  }
}

TEST(Redaction, DropsSecretsForEveryAudience) {
  const Table table = {
      {"export HF_TOKEN=opensesame1; echo opensesame1", "export HF_TOKEN=secret1; echo secret1"},
      {"./a --password swordfish --n 3", "./a --password secret1 --n 3"},
      {R"({"api_key": "two words"})", R"({"api_key": "secret1"})"},
      {"My password is Tr0ub4dor.", "My password is secret1."},
      {"Authorization: Bearer abcdefgh.ijkl", "Authorization: Bearer secret1"},
      {"https://git:swordfish@github.com/a", "https://git:secret1@github.com/a"},
      {"use ghp_" + std::string(36, 'a'), "use secret1"},
      {"use q7Zp2LmX9vB4nK8wR3tY6cJd", "use secret1"},
      {"login 0123456789abcdef0123456789abcdef01234567", "login secret1"},
      {"-----BEGIN PRIVATE KEY-----\nab\ncd\n-----END", "-----BEGIN PRIVATE KEY-----\nsecret1\n-----END"},
  };
  for (const auto& [text, expected] : table) {
    EXPECT_EQ(redacted(text), expected);
    EXPECT_EQ(redacted(text, Audience::site), expected);
  }
}

TEST(Redaction, KeepsWhatADiagnosisNeeds) {
  for (const char* text :
       {"/usr/lib/x86_64-linux-gnu/openmpi/lib/openmpi3/mca_btl_vader.so(+0x3697)[0x7fe6986c0697]",
        "Spectrum MPI 10.4.0.3, libcublas.so.11.4.1.104, 127.0.0.1", "../sysdeps/unix/sysv/linux/poll.c:29",
        "_ZN5amrex8FabArrayINS_9FArrayBoxEE12FillBoundaryEib cudaMemcpy2DToArrayAsync_ptsz",
        "rkey=0x1f00 max_tokens=4096 OMPI_MCA_btl=self,vader", "[localhost:4711] root@localhost:~$ I/O n/a",
        "https://github.com/open-mpi/ompi/issues", "12:30:45 0000:3b:00.0 dead::beef",
        "(BuildId: 0123456789abcdef0123456789abcdef01234567)"}) {
    EXPECT_EQ(redacted(text), text);
  }
}

TEST(Redaction, DropsASecretThatFollowsItsName) {
  for (const std::string setter : {"setenv", "-genv", "--env", "--mca"}) {
    EXPECT_EQ(Redactor(Audience::site).text(setter + " HUB_TOKEN tulip ./a"),
              setter + " HUB_TOKEN secret1 ./a");
    EXPECT_THAT(Redactor(Audience::site).command({"mpiexec", setter, "HUB_TOKEN", "tulip", "./a"}),
                testing::ElementsAre("mpiexec", setter, "HUB_TOKEN", "secret1", "./a"));
  }
}

TEST(Redaction, TakesAnArgumentWhole) {
  EXPECT_THAT(Redactor(Audience::site).command({"./a", "--token", "two words", "--db-pass=a b", "-n", "2"}),
              testing::ElementsAre("./a", "--token", "secret1", "--db-pass=secret2", "-n", "2"));
}

}  // namespace
}  // namespace inquest
