// The installed doctor under srun.

#include "tests/jobs/doctor.h"

#include "tests/slurm/site.h"

namespace inquest::jobs {
namespace {

TEST(SrunDoctor, FindsTheInterfaceThatEachMpiNeeds) {
  for (const auto& [library, signature, interface] :
       {std::tuple("libmpich.so.12", "ranks-start-alone", "pmi2"),
        {"libmpi.so.40", "srun-without-pmi", "pmix"}}) {
    const Home home;
    const Examination found(home.as(
        "owner",
        fmt::format("inquest doctor --format json --memory host --mpi-library {} -- srun --mpi=none -N 2 -l",
                    library)));
    SCOPED_TRACE(found.summary());
    EXPECT_EQ(found["hosts"].size(), 2);
    EXPECT_EQ(found.verdict_on("MPI start"), signature);
    EXPECT_EQ(found.failure()["fix"]["command"],
              fmt::format("srun --mpi={} -N 2 -l ./your_program", interface));
    EXPECT_THAT(home.files(), testing::IsEmpty());
  }
}

}  // namespace
}  // namespace inquest::jobs
