#include <gmock/gmock.h>

#include <fstream>

#include "analyzer/read/input_error.h"
#include "analyzer/read/inputs.h"
#include "analyzer/read/log/read_log.h"
#include "analyzer/report/text.h"
#include "collector/store/record_file.h"
#include "tests/analyzer/scratch_folder.h"
#include "tests/contents.h"
#include "tests/formats/stored.h"

namespace inquest {
namespace {

using testing::HasSubstr;

Diagnosis diagnosis_of(const std::string& path) {
  return diagnose(read_inputs({path}, own_catalogue().line_patterns), own_catalogue());
}

// Both are of examples/halo.cu, on an H100.
TEST(StoredFormat, CaseAndBundleOpenWhole) {
  for (const char* name : {"case-1.sqlite", "bundle-1.zip"}) {
    const Diagnosis diagnosis = diagnosis_of(kStored + name);
    EXPECT_EQ(verdict_of(diagnosis), "mpi-cuda-switched-off confirmed [0,1]") << name;
    EXPECT_THAT(diagnosis.job.warnings, testing::IsEmpty());
    EXPECT_THAT(
        to_text(diagnosis, Detail::full),
        testing::AllOf(HasSubstr("halo.cu:19"), HasSubstr("1048576 x MPI_FLOAT"),
                       HasSubstr("4 MiB, allocated at halo.cu:12"), HasSubstr("4.1.6, built with CUDA")));
  }
}

TEST(StoredFormat, SiteSignatureStillMatchesAndAdvises) {
  const Catalogue catalogue = Catalogue::load({SOURCE_DIR "/signatures", kStored + "site-signature-1.toml"});
  ASSERT_THAT(catalogue.problems, testing::IsEmpty());
  Case job;
  read_log_text("$ mpirun -np 2 ./app\nsite_prolog: scratch quota of project 17 is used up\n", "job.log",
                catalogue.line_patterns, job);
  const Diagnosis diagnosis = diagnose(std::move(job), catalogue);
  ASSERT_EQ(verdict_of(diagnosis), "site-scratch-quota likely []");
  EXPECT_THAT(diagnosis.findings[0].fixes.at(0).command,
              testing::AllOf(HasSubstr("TMPDIR"), HasSubstr("./app")));
  EXPECT_EQ(catalogue.find("site-quota"), diagnosis.findings[0].signature);
}

TEST(StoredFormat, ANewerCaseIsRefusedByNameAndLeftAlone) {
  constexpr std::size_t kUserVersion = 63;  // its lowest byte in SQLite's header
  std::string bytes = contents(kStored + "case-1.sqlite");
  bytes.at(kUserVersion) = 99;
  const ScratchFolder folder;
  folder.write("newer.sqlite", bytes);
  const std::string path = folder.path() + "/newer.sqlite";
  EXPECT_THAT([&] { diagnosis_of(path); },
              testing::ThrowsMessage<InputError>(HasSubstr("newer.sqlite: it has format 99")));
  EXPECT_EQ(contents(path), bytes);
}

TEST(StoredFormat, ANewerSignatureIsRefusedByName) {
  const ScratchFolder folder;
  folder.write("newer.toml", "format = 99\nnew_key = 1\n" + contents(kStored + "site-signature-1.toml"));
  const Catalogue catalogue = Catalogue::load({folder.path()});
  EXPECT_THAT(catalogue.signatures, testing::IsEmpty());
  EXPECT_THAT(catalogue.problems, testing::ElementsAre(HasSubstr("newer.toml:1: it has format 99")));
}

}  // namespace
}  // namespace inquest
